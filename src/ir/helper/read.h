/* From an LLVM module to ours, in as many steps as a job needs. */
#pragma once

#include "ir/helper/module.h"

/* Lists the functions. `module` must then stay where it is. */
void pgo_ir_read_symbols(struct pgo_ir_module *module, const struct pgo_ir_unit *unit,
                         struct pgo_names *names);

/* Reads a function that stands alone, as it is now. */
struct pgo_error *pgo_ir_read_body(struct pgo_ir_module *module, struct pgo_ir_function *function);

/* Those that have not been read yet. */
struct pgo_error *pgo_ir_read_all_bodies(struct pgo_ir_module *module);

/* If the function's body has been read. It takes as long as reading a small one. */
void pgo_ir_read_scope_line(struct pgo_ir_module *module, struct pgo_ir_function *function);

/* Sets the checksum and the GUID of each function that is known so far. */
void pgo_ir_read_probe_descriptors(struct pgo_ir_module *module);
