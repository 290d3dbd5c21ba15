/* What refreshing a profile for GCC takes beyond matching. */
#pragma once

#include "match/correspondence.h"

/* Gives clones and parts the name of their function, as GCC does. create_gcov keeps them apart. */
void pgo_gcc_rejoin_clones(struct pgo_profile *profile);

/* Gives `refreshed` the version that the new binary's `release` of GCC reads, unless that is 0, and the tags
 * of `old` under the functions' new names and files. */
void pgo_gcc_carry_tags(const struct pgo_profile *old, const struct pgo_correspondence *correspondence,
                        unsigned release, struct pgo_profile *refreshed);
