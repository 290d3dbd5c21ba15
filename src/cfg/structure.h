/* Dominators and loops. Each function takes near-linear time and does not recurse. An array that it returns
 * has an item for each block, and the caller frees it with g_free(). */
#pragma once

#include "cfg/cfg.h"

/* When a depth-first search from the entry meets each block, or PGO_NO_BLOCK. */
uint32_t *pgo_cfg_preorder_numbers(const struct pgo_cfg *cfg);

/* Whether a path leads from the entry to each block. */
bool *pgo_cfg_reached(const struct pgo_cfg *cfg);

/* The `*count` blocks that the entry reaches, each before its successors unless the edge closes a cycle. */
uint32_t *pgo_cfg_reverse_postorder(const struct pgo_cfg *cfg, uint32_t *count);

/* A number for each block, which those on a cycle share, and which no edge lowers. PGO_NO_BLOCK for blocks
 * that the entry does not reach. */
uint32_t *pgo_cfg_components(const struct pgo_cfg *cfg);

/* Each block's immediate dominator; PGO_NO_BLOCK for the entry and for blocks that it does not reach. */
uint32_t *pgo_cfg_dominators(const struct pgo_cfg *cfg);

/* The same towards the exits, which are the blocks without successors; PGO_NO_BLOCK where no one block lies
 * on every way out. */
uint32_t *pgo_cfg_post_dominators(const struct pgo_cfg *cfg);

/* The header of each block's innermost natural loop, or PGO_NO_BLOCK. A header belongs to its own loop. */
uint32_t *pgo_cfg_loop_headers(const struct pgo_cfg *cfg, const uint32_t *dominators);

/* Generated state machines nest as deeply as they are long, and much takes time in the depth. */
enum { PGO_MAX_LOOP_DEPTH = 32 };

/* The same, and how the loops nest. A loop goes by its header. One that lies deeper than the limit is taken
 * for a part of the loop around it. */
struct pgo_loops {
    uint32_t *headers; /* by block */
    uint32_t *parents; /* by header: the next loop around it, or PGO_NO_BLOCK */
};

void pgo_loops_init(struct pgo_loops *loops, const struct pgo_cfg *cfg, const uint32_t *dominators);
void pgo_loops_deinit(struct pgo_loops *loops);

/* It takes time in the depth of the block's loop. */
bool pgo_loop_contains(const struct pgo_loops *loops, uint32_t header, uint32_t block);

/* A forest of blocks, such as dominators form, that tells at once whether one block is above another. */
struct pgo_forest {
    uint32_t *firsts, *ends; /* a block's descendants have the `firsts` from its own up to its end */
};

/* A root's parent is PGO_NO_BLOCK. pgo_forest_deinit() accepts a zeroed forest. */
void pgo_forest_init(struct pgo_forest *forest, uint32_t block_count, const uint32_t *parents);
void pgo_forest_deinit(struct pgo_forest *forest);

/* A block contains itself. */
static inline bool pgo_forest_contains(const struct pgo_forest *forest, uint32_t above, uint32_t below) {
    return forest->firsts[above] <= forest->firsts[below] && forest->firsts[below] < forest->ends[above];
}

/* Of disjoint sets, in which each block names another of its set, and the leader itself. Shortens the way. */
static inline uint32_t pgo_find_leader(uint32_t *leaders, uint32_t block) {
    while (leaders[block] != block)
        block = leaders[block] = leaders[leaders[block]];
    return block;
}
