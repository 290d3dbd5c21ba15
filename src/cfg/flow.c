#include "cfg/flow.h"

#include "cfg/circulation.h"
#include "cfg/islands.h"
#include "cfg/spread.h"
#include "cfg/structure.h"

/* More than any detour over likely arcs. */
enum { UNLIKELY_COST = 1 << 30 };

static struct pgo_arc arc_for(uint32_t from, uint32_t to, struct pgo_weight weight,
                              struct pgo_weight_costs costs, uint64_t max_count) {
    uint32_t up = weight.count ? costs.up : costs.up_from_zero;
    if (!weight.is_known)
        up = costs.up_from_unknown;
    return (struct pgo_arc){from, to, weight.is_unlikely ? UNLIKELY_COST : up, costs.down,
                            .preferred = (int64_t)MIN(weight.count, max_count)};
}

/* This node takes what leaves the function back to its entry. No block ends in it. */
enum { OUTSIDE };

/* A block is an arc between two nodes, and has its number. */
struct block_ends {
    uint32_t top, bottom;
};

/* An edge that costs nothing, and is a block's only way in or out, needs no arc: its ends are one node, and
 * its flow is that of the block's arc. This halves most networks. Returns that arc, or PGO_NO_BLOCK. */
static uint32_t carrier_of(const struct pgo_cfg *cfg, const struct pgo_inference_costs *costs,
                           struct pgo_edge edge, struct pgo_weight weight) {
    if (weight.is_known || weight.is_unlikely || costs->edge.up_from_unknown)
        return PGO_NO_BLOCK;
    if (pgo_neighbours(cfg->successors, edge.from).len == 1)
        return edge.from;
    return edge.to && pgo_neighbours(cfg->predecessors, edge.to).len == 1 ? edge.to : PGO_NO_BLOCK;
}

/* Sets each edge's carrier and the ends of each block, which are zeroed. Returns the number of nodes. */
static uint32_t number_nodes(const struct pgo_cfg *cfg, const struct pgo_inference_costs *costs,
                             const struct pgo_weight *edges, uint32_t *carriers, struct block_ends *ends) {
    const struct pgo_adjacency successors = cfg->successors;
    uint32_t count = 0;
    for (uint32_t from = 0; from < cfg->block_count; from++) {
        for (uint32_t edge = successors.firsts[from]; edge < successors.firsts[from + 1]; edge++) {
            uint32_t to = successors.neighbours[edge];
            carriers[edge] = carrier_of(cfg, costs, (struct pgo_edge){from, to}, edges[edge]);
            if (carriers[edge] == PGO_NO_BLOCK)
                continue;
            uint32_t node = ends[from].bottom ?: ends[to].top ?: ++count;
            ends[from].bottom = ends[to].top = node;
        }
        ends[from].bottom = ends[from].bottom ?: ++count;
    }
    for (uint32_t block = 0; block < cfg->block_count; block++)
        ends[block].top = ends[block].top ?: ++count;
    return count + 1;
}

void pgo_cfg_infer_flow(const struct pgo_cfg *cfg, const struct pgo_inference_costs *costs,
                        struct pgo_weight *blocks, struct pgo_weight *edges) {
    const uint32_t *firsts = cfg->successors.firsts;
    uint32_t edge_count = firsts[cfg->block_count];
    uint64_t max_count = (UINT64_C(1) << 62) / ((uint64_t)cfg->block_count + edge_count + 1);
    g_autofree bool *is_reached = pgo_cfg_reached(cfg);
    g_autofree struct block_ends *ends = g_new0(struct block_ends, cfg->block_count);
    g_autofree uint32_t *edge_arcs = g_new(uint32_t, edge_count + 1);
    uint32_t node_count = number_nodes(cfg, costs, edges, edge_arcs, ends);

    PGO_LOCAL(pgo_arcs, arcs);
    PGO_RESERVE(arcs, (size_t)cfg->block_count + edge_count + 2);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        PGO_PUSH(arcs, arc_for(ends[block].top, ends[block].bottom, blocks[block],
                               block ? costs->block : costs->entry, is_reached[block] ? max_count : 0));
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++) {
            if (edge_arcs[edge] != PGO_NO_BLOCK)
                continue;
            edge_arcs[edge] = arcs.len;
            PGO_PUSH(arcs, arc_for(ends[block].bottom, ends[cfg->successors.neighbours[edge]].top,
                                   edges[edge], costs->edge, is_reached[block] ? max_count : 0));
        }
    }
    PGO_PUSH(arcs, (struct pgo_arc){.from = OUTSIDE, .to = ends[0].top});
    for (uint32_t block = 0; block < cfg->block_count; block++)
        if (firsts[block] == firsts[block + 1])
            PGO_PUSH(arcs, (struct pgo_arc){.from = ends[block].bottom, .to = OUTSIDE});

    pgo_circulate(node_count, arcs);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        blocks[block].count = is_reached[block] ? arcs.at[block].flow : 0;
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++)
            edges[edge].count = is_reached[block] ? arcs.at[edge_arcs[edge]].flow : 0;
    }
    pgo_cfg_join_islands(cfg, blocks, edges);
    pgo_cfg_spread_flow(cfg, blocks, edges);
}
