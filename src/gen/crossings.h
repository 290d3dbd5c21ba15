/* Without link-time optimisation, Clang cannot inline a callee from another source file. It then drops the
 * samples of that context, and takes the callee for cold. */
#pragma once

#include "binary/code.h"
#include "gen/context_tree.h"

/* Whether a notable share of the tree's samples would be lost that way, if the binary is built as before.
 * Contexts with a total below `min_total` are taken to be safe. */
bool pgo_contexts_cross_files(const struct pgo_code *code, const struct pgo_context_node *root,
                              uint64_t min_total);
