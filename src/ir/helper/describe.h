/* From a module to the description in ir/protocol.h. */
#pragma once

#include "ir/helper/module.h"

/* Appends the description to `out`, with the bodies that have been read.
 * They have the discriminators or probes that `keys` needs. */
void pgo_ir_describe(struct pgo_ir_module *module, enum pgo_ir_keys keys, struct pgo_buffer *out);
