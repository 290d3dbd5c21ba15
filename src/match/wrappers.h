/* Follows a body that has moved to a new function, while its name stayed behind on a wrapper. */
#pragma once

#include "match/placement.h"
#include "match/proposal.h"

/* If most of `placement` is lost, and just one newcomer that the new function calls has the old body, places
 * the old sites there instead. `is_newcomer` is indexed by the ids of names; the entry is then cleared. */
void pgo_follow_wrapper(struct pgo_placement *placement, const struct pgo_couple *couple, bool *is_newcomer,
                        const struct pgo_rename_thresholds *wanted);
