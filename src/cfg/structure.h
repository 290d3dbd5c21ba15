/* Dominators and loops. Each function takes near-linear time, does not recurse, and returns an array with an
 * item for each block, which the caller frees with g_free(). */
#pragma once

#include "cfg/cfg.h"

/* Whether a path leads from the entry to each block. */
bool *pgo_cfg_reached(const struct pgo_cfg *cfg);

/* Each block's immediate dominator; PGO_NO_BLOCK for the entry and for blocks that it does not reach. */
uint32_t *pgo_cfg_dominators(const struct pgo_cfg *cfg);

/* The same towards the exits, which are the blocks without successors; PGO_NO_BLOCK where no one block lies
 * on every way out. */
uint32_t *pgo_cfg_post_dominators(const struct pgo_cfg *cfg);

/* The header of each block's innermost natural loop, or PGO_NO_BLOCK. A header belongs to its own loop. */
uint32_t *pgo_cfg_loop_headers(const struct pgo_cfg *cfg, const uint32_t *dominators);
