/* Tells a function that has changed from one whose profile merely has the flaws that optimisation leaves in
 * debug information. A fresh profile has to come out as it went in, however odd it is. */
#pragma once

#include "match/affinity.h"

/* Whether nothing contradicts that each site is where it was. Counts are no evidence here. */
bool pgo_is_unchanged(const struct pgo_couple *couple);

/* Whether the new function is machine code in which most of the old sites have partners, none of which has
 * moved, and the others can have been optimised away. The build that uses a profile inlines other calls than
 * the one that was profiled. */
bool pgo_is_only_optimised_otherwise(const struct pgo_couple *couple, const uint32_t *partners);

/* False unless the old binary has told where the function was declared. */
bool pgo_is_line_zero(const struct pgo_outline *outline, const struct pgo_site *site);

/* Whether an old site lies far from the function's other lines: at line 0, or at a line of another function,
 * which an instruction can keep when it is moved. */
bool pgo_is_foreign_line(const struct pgo_couple *couple, const struct pgo_site *site);
