/* From a file to an LLVM module. */
#pragma once

#include "base/file.h"

#include <llvm-c/Types.h>

/* Reads bitcode or text into a context of its own; neither is ever freed. Call this once in a process, since
 * it sets LLVM's global options. Text is verified, but bitcode is not: its readers must bound their walks. */
struct pgo_error *pgo_ir_parse(const struct pgo_file *file, LLVMModuleRef *ret);
