/* A circulation can go round a loop that nothing enters, which no run can. */
#pragma once

#include "cfg/flow.h"

/* Sends one more run through each such loop, over edges that have flow already where it can. */
void pgo_cfg_join_islands(const struct pgo_cfg *cfg, struct pgo_weight *blocks, struct pgo_weight *edges);
