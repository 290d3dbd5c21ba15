/* The routines that may have traded code with others than their partners. Private to this folder. */
#pragma once

#include "refresh/bolt/carry.h"

typedef PGO_VECTOR(const struct pgo_routine *) pgo_lenders;

/* The old routines with traffic that the partner of `routine` called from more places than it does: they have
 * been inlined, or replaced. The few that have lost the most calls, in that order; the caller frees the
 * vector. */
pgo_lenders pgo_former_callees(const struct pgo_carrier *carrier, const struct pgo_routine *routine);

/* Marks the partners that have the same code, and that no changed routine calls from more or fewer places
 * than before. Their counts are just copied, so their lines need not be read; they are most of a next
 * release. */
void pgo_mark_aloof(const struct pgo_build *old, const struct pgo_build *new);
