/* The matcher: which site of a new function each site of an old one has become. */
#pragma once

#include "match/affinity.h"

struct pgo_alignment {
    /* For each old site, a new one or PGO_NO_SITE. No new site is taken twice, unless a diff joins them. */
    uint32_t *partners;
    float similarity; /* from 0 to 1 */
    /* The same, but for new lines without calls, which optimisation may have removed before. */
    float coverage;
    uint32_t shared_calls; /* sites whose callees agree */
};

/* Takes time and memory near linear in the two outlines. Threads may call it at once. */
void pgo_alignment_init(struct pgo_alignment *alignment, const struct pgo_couple *couple);
void pgo_alignment_deinit(struct pgo_alignment *alignment);
