/* A control-flow graph, of IR or of machine code. Blocks are numbered from 0, which is the entry. */
#pragma once

#include "base/guard.h"
#include "base/vector.h"

#include <stdbool.h>

#define PGO_NO_BLOCK UINT32_MAX

struct pgo_edge {
    uint32_t from, to;
};

typedef PGO_VECTOR(struct pgo_edge) pgo_edges;

struct pgo_blocks {
    const uint32_t *at;
    uint32_t len;
};

/* Threads may share one. */
struct pgo_cfg {
    uint32_t block_count;
    /* Block b's neighbours start at firsts[b] and end at firsts[b + 1]. */
    struct pgo_adjacency {
        uint32_t *firsts, *neighbours;
    } successors, predecessors;
};

/* There is at least one block. Edges may repeat, and each block's keep their order. */
void pgo_cfg_init(struct pgo_cfg *cfg, uint32_t block_count, pgo_edges edges);

/* Accepts a zeroed graph. */
void pgo_cfg_deinit(struct pgo_cfg *cfg);

static inline struct pgo_blocks pgo_neighbours(struct pgo_adjacency adjacency, uint32_t block) {
    return (struct pgo_blocks){adjacency.neighbours + adjacency.firsts[block],
                               adjacency.firsts[block + 1] - adjacency.firsts[block]};
}
