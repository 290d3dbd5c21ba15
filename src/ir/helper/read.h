/* From an LLVM module to ours. */
#pragma once

#include "ir/helper/module.h"

#include <llvm-c/Types.h>

/* Fills a zeroed `module`, which lives until the process ends. `path` is for errors. */
struct pgo_error *pgo_ir_read(struct pgo_ir_module *module, LLVMModuleRef ir, const char *path);
