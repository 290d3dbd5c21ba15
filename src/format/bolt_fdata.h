/* fdata: a few optional headers, and then a record on each line. A place is `KIND NAME HEX-OFFSET`.
 *
 *     FROM TO MISPREDICTS COUNT      a branch
 *     PLACE COUNT                    a plain sample, after the header `no_lbr`
 *     INSTRUCTION DATA COUNT         a memory access; these come last, and have kinds of their own
 *
 * Private to this folder. */
#pragma once

#include "format/bolt_codec.h"

/* A kind of 2 is a local symbol, which BOLT reads as any other. An access adds 3 to its kinds. */
enum {
    PGO_FDATA_NO_SYMBOL = 0,
    PGO_FDATA_SYMBOL = 1,
    PGO_FDATA_ACCESS = 3,
    PGO_FDATA_KINDS = 2 * PGO_FDATA_ACCESS
};
