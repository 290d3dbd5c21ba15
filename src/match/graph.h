/* The matcher's last step for machine code, whose blocks the compiler orders anew in each build: it keeps the
 * pairs of an alignment that the blocks' contents and edges bear out, and grows more along the edges. */
#pragma once

#include "cfg/cfg.h"

/* A hash of something that a block holds, such as an opcode, a callee or a place in the source. */
struct pgo_trait {
    uint32_t hash, block;
    float weight; /* about 1; the same for equal hashes */
};

typedef PGO_VECTOR(struct pgo_trait) pgo_traits;

struct pgo_graph {
    struct pgo_cfg cfg;
    pgo_traits traits; /* see pgo_graph_settle() */
};

/* Sorts the traits, among which each block's are together, and drops repeats. */
void pgo_graph_settle(struct pgo_graph *graph);
void pgo_graph_deinit(struct pgo_graph *graph);

/* For each new block, the old one that it continues, or PGO_NO_BLOCK; no old block twice. `aligned`, unless
 * NULL, has a guess for each old block, or PGO_NO_BLOCK. It takes near-linear time.
 * The caller frees the result. */
uint32_t *pgo_graph_origins(const struct pgo_graph *old, const struct pgo_graph *new,
                            const uint32_t *aligned);
