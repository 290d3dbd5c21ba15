/* Decides for the whole program which calls the compiler should inline, as llvm-profgen does. A compiler sees
 * one module at a time, and could not hand the samples of a call that it leaves alone to a callee elsewhere.
 */
#pragma once

#include "gen/sizes.h"
#include "profile/summary.h"

/* Marks the contexts that should be inlined, and adds each of the others to its function without callers. The
 * tree is in the profile's arena; `nodes` and `calls` are its lists. */
void pgo_preinline(struct pgo_profile *profile, struct pgo_context_node *root, pgo_context_nodes nodes,
                   pgo_counted_calls calls, const struct pgo_sizes *sizes, const struct pgo_summary *summary);
