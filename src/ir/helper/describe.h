/* From a module to the description in ir/protocol.h. */
#pragma once

#include "ir/helper/module.h"

/* What a profile's locations are. */
enum pgo_ir_keys { PGO_IR_KEYS_LINES, PGO_IR_KEYS_FLOW_SENSITIVE_LINES, PGO_IR_KEYS_PROBES };

/* Appends the description to `out`. The module has the discriminators or probes that `keys` needs. */
void pgo_ir_describe(struct pgo_ir_module *module, enum pgo_ir_keys keys, struct pgo_buffer *out);
