/* Through blocks of which nothing is known, every way costs the same, and a solver just takes the first. */
#pragma once

#include "cfg/flow.h"

/* Splits the flow evenly at each branch of a region of such blocks, if it has no loop, and lies between one
 * known block and either another or the exits. */
void pgo_cfg_spread_flow(const struct pgo_cfg *cfg, struct pgo_weight *blocks, struct pgo_weight *edges);
