/* How often each block runs, given how likely each edge is. */
#pragma once

#include "cfg/cfg.h"

/* For one run of the entry. `probabilities` has an item for each edge. A cycle with several entries, or
 * nested too deeply, counts as running once. The caller frees the result with g_free(). */
double *pgo_cfg_frequencies(const struct pgo_cfg *cfg, const double *probabilities);
