/* Where each location of an old function lies in the new code: an alignment, and all that goes around it. */
#pragma once

#include "match/align.h"
#include "match/site_index.h"

struct pgo_place {
    const struct pgo_outline *function; /* NULL if the code has no counterpart */
    struct pgo_location location;
    const struct pgo_site *site; /* NULL if that function's outline has none there */
};

struct pgo_placement {
    /* One for each old site. NULL if the function has not changed, and all stays where it is. */
    struct pgo_place *places;
    uint32_t moved, lost; /* sites */
    float similarity;     /* of the alignment, if there are places */
};

void pgo_placement_init(struct pgo_placement *placement, const struct pgo_couple *couple);
/* The same, but it has places even if nothing has changed. */
void pgo_placement_init_aligned(struct pgo_placement *placement, const struct pgo_couple *couple);
void pgo_placement_deinit(struct pgo_placement *placement);

/* The place of a site whose source has strayed into `host`, of which `index` has the spots. */
struct pgo_place pgo_place_in_host(const struct pgo_site *site, const struct pgo_outline *host,
                                   const struct pgo_site_index *index, bool probes);
