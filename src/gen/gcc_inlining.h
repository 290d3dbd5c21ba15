/* Before GCC 16, a profile has to hold for whichever calls the compiler inlines before it reads the counts.
 */
#pragma once

#include "profile/profile.h"

/* The inlinees of `profile` have their totals, and their entries as heads. It leaves the totals stale. */
void pgo_gcc_allow_for_inlining(struct pgo_profile *profile);
