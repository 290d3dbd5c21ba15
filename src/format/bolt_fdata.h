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

enum pgo_fdata_shape { PGO_FDATA_OF_BRANCH, PGO_FDATA_OF_SAMPLE, PGO_FDATA_OF_ACCESS };

/* `line` is not empty, and has no leading blanks. */
static inline enum pgo_fdata_shape pgo_fdata_shape_of(struct pgo_text line, bool has_branches) {
    if (*line.at >= '0' + PGO_FDATA_ACCESS && *line.at < '0' + PGO_FDATA_KINDS)
        return PGO_FDATA_OF_ACCESS;
    return has_branches ? PGO_FDATA_OF_BRANCH : PGO_FDATA_OF_SAMPLE;
}

struct pgo_fdata_record {
    struct pgo_bolt_place from, to; /* a sample leads nowhere */
    uint64_t count, mispredicts;
};

/* Steps over the headers that `text` starts with. */
void pgo_fdata_parse_headers(struct pgo_text *text, struct pgo_bolt_profile *profile);

struct pgo_fdata_parser {
    const struct pgo_file *file;
    struct pgo_names *names;
    bool has_branches;
    const struct pgo_name *function; /* of the last record: mostly that of the next too, and of its target */
    struct pgo_text spelling;        /* of that name, with the space after it */
};

/* `line` has no blanks at either end. */
struct pgo_error *pgo_fdata_parse_record(struct pgo_fdata_parser *parser, struct pgo_text line,
                                         struct pgo_fdata_record *ret);
