/* Finds renamed functions, by pairing the orphans of a roster with its newcomers.
 *
 * It goes in rounds. Each pair that a round settles reveals more: its calls point at other pairs, and its two
 * names show which identifiers were replaced. */
#pragma once

#include "base/parallel.h"
#include "match/proposal.h"

struct pgo_rename {
    const struct pgo_outline *old, *new;
};

typedef PGO_VECTOR(struct pgo_rename) pgo_renames;

struct pgo_rename_finder;

/* Borrows `parallel` and `glossary`, and enters the pairs in that. */
struct pgo_rename_finder *pgo_rename_finder_create(struct pgo_glossary *glossary,
                                                   const struct pgo_outlines *old,
                                                   struct pgo_rename_thresholds thresholds,
                                                   const struct pgo_parallel *parallel);
void pgo_rename_finder_destroy(struct pgo_rename_finder *finder);
PGO_DEFINE_OWNED(pgo_rename_finder)

/* Reports that a call site of a paired function has become `new`, which is NULL if it has no counterpart. */
void pgo_rename_finder_observe(struct pgo_rename_finder *finder, const struct pgo_site *old,
                               const struct pgo_site *new);

/* Replaces the contents of `found` by the pairs of the next round; none when no more can be found. An old
 * function that has become several is in a pair with each. */
void pgo_rename_finder_next(struct pgo_rename_finder *finder, pgo_renames *found);
