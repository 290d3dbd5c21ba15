/* Finds functions that have exchanged their names. */
#pragma once

#include "match/correspondence.h"

/* Exchanges the new functions of each two that have been placed, that are unlike their own namesakes, and
 * that each have the other's body. Returns whether there were any; then all placements are out of date. */
bool pgo_undo_swaps(struct pgo_correspondence *correspondence, const struct pgo_rename_thresholds *wanted);
