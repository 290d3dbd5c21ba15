/* The old routines whose code may have gone into a new one, besides its partner. Private to this folder. */
#pragma once

#include "refresh/bolt/carry.h"

typedef PGO_VECTOR(const struct pgo_routine *) pgo_lenders;

/* The old routines with traffic that the partner of `routine` called from more places than it does: they have
 * been inlined, or replaced. The few that have lost the most calls, in that order; the caller frees the
 * vector. */
pgo_lenders pgo_former_callees(const struct pgo_carrier *carrier, const struct pgo_routine *routine);
