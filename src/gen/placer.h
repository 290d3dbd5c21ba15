/* Finds where code belongs in the tree of contexts, given the stack of return addresses that it ran under:
 * restores the frames of tail calls and of inlined functions, and folds recursion. */
#pragma once

#include "gen/context_tree.h"
#include "gen/probe_index.h"

struct pgo_placer;

/* Borrows all. `execution` has the code of the contexts. Nodes are made in the profile's arena, with at most
 * `max_depth` callers. */
struct pgo_placer *pgo_placer_create(const struct pgo_execution *execution, struct pgo_probe_index *probes,
                                     const struct pgo_contexts *contexts, uint32_t max_depth,
                                     struct pgo_profile *profile, struct pgo_context_node *root);
void pgo_placer_destroy(struct pgo_placer *placer);
PGO_DEFINE_OWNED(pgo_placer)

/* The node, with samples, of one of the listing's scopes. Asking for one context after another is quickest.
 */
struct pgo_context_node *pgo_placer_node(struct pgo_placer *placer, uint32_t context,
                                         const struct pgo_listing *listing, const struct pgo_scope *scope);

/* The place of the call that returns to `offset`. */
static inline struct pgo_place pgo_place_of_call(const struct pgo_binary *binary, uint32_t offset) {
    return pgo_place_at(binary, offset - 1, NULL);
}
