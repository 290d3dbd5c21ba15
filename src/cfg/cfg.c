#include "cfg/cfg.h"

/* A counting sort of the edges by one of their ends. */
static struct pgo_adjacency group(uint32_t block_count, pgo_edges edges, bool by_source) {
    uint32_t *firsts = g_new0(uint32_t, (size_t)block_count + 1);
    PGO_FOREACH (edge, edges)
        firsts[by_source ? edge->from : edge->to]++;
    for (uint32_t block = 0; block < block_count; block++)
        firsts[block + 1] += firsts[block];

    /* Filling from the back turns each block's end into its start. */
    uint32_t *neighbours = g_new(uint32_t, MAX(edges.len, 1));
    for (uint32_t i = edges.len; i--;) {
        struct pgo_edge edge = edges.at[i];
        neighbours[--firsts[by_source ? edge.from : edge.to]] = by_source ? edge.to : edge.from;
    }
    return (struct pgo_adjacency){firsts, neighbours};
}

void pgo_cfg_init(struct pgo_cfg *cfg, uint32_t block_count, pgo_edges edges) {
    *cfg = (struct pgo_cfg){.block_count = block_count,
                            .successors = group(block_count, edges, true),
                            .predecessors = group(block_count, edges, false)};
}

void pgo_cfg_deinit(struct pgo_cfg *cfg) {
    g_free(cfg->successors.firsts);
    g_free(cfg->successors.neighbours);
    g_free(cfg->predecessors.firsts);
    g_free(cfg->predecessors.neighbours);
}
