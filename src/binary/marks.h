/* Marks the outlines of source functions with what their machine code shows. */
#pragma once

#include "binary/code.h"
#include "match/outline.h"

/* `code` has been read with its lines. The binary's other functions are just referred to. `gcc_release` is 0
 * for LLVM's locations; otherwise GCC's view has been applied. */
void pgo_code_add_outlines(struct pgo_outlines *outlines, const struct pgo_code *code, unsigned gcc_release,
                           const struct pgo_parallel *parallel);
