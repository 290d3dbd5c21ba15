/* Turns counts by context into those of probes or source lines, by llvm-profgen's rules. */
#pragma once

#include "gen/context_tree.h"
#include "gen/execution.h"

/* Reads the code that the contexts touch. pgo_execution_deinit() must follow, even after a failure. */
struct pgo_error *pgo_contexts_read_code(struct pgo_execution *execution, const struct pgo_binary *binary,
                                         const struct pgo_contexts *contexts, enum pgo_detail detail,
                                         const struct pgo_parallel *parallel);

/* Grows a tree from the empty `root`, in the arena of `profile`, whose traits are set. No context gets more
 * than `max_depth` callers. Adds to `tally->ranges`. */
void pgo_attribute_contexts(const struct pgo_execution *execution, const struct pgo_contexts *contexts,
                            uint32_t max_depth, struct pgo_profile *profile, struct pgo_context_node *root,
                            struct pgo_gen_tally *tally);
