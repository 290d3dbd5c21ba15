/* A beam search for the likeliest edit. It walks the old sites in order. A path pairs each with the new site
 * at the same shift as the last pair, for free; or changes the shift, at a price that grows with the
 * distance; or skips the site. A path may go back into a stretch that it has jumped over, and so follows
 * moved code. */
#pragma once

#include "match/anchors.h"

/* For each old site, a new one or PGO_NO_SITE. A path remembers only its last few stretches, so it can come
 * upon a new site twice. The caller frees the array. */
uint32_t *pgo_search_partners(const struct pgo_anchors *anchors);
