#include "cfg/flow.h"

#include "cfg/circulation.h"
#include "cfg/islands.h"
#include "cfg/spread.h"
#include "cfg/structure.h"

/* More than any detour over likely arcs. */
enum { UNLIKELY_COST = 1 << 30 };

/* A block is an arc between two nodes. One more node takes what leaves the function back to its entry. */
static uint32_t top_of(uint32_t block) {
    return 2 * block;
}

static uint32_t bottom_of(uint32_t block) {
    return 2 * block + 1;
}

static struct pgo_arc arc_for(uint32_t from, uint32_t to, struct pgo_weight weight,
                              struct pgo_weight_costs costs, uint64_t max_count) {
    uint32_t up = weight.count ? costs.up : costs.up_from_zero;
    if (!weight.is_known)
        up = costs.up_from_unknown;
    return (struct pgo_arc){from, to, weight.is_unlikely ? UNLIKELY_COST : up, costs.down,
                            .preferred = (int64_t)MIN(weight.count, max_count)};
}

void pgo_cfg_infer_flow(const struct pgo_cfg *cfg, const struct pgo_inference_costs *costs,
                        struct pgo_weight *blocks, struct pgo_weight *edges) {
    const uint32_t *firsts = cfg->successors.firsts;
    uint32_t outside = top_of(cfg->block_count), edge_count = firsts[cfg->block_count];
    uint64_t max_count = (UINT64_C(1) << 62) / ((uint64_t)cfg->block_count + edge_count + 1);
    g_autofree bool *is_reached = pgo_cfg_reached(cfg);

    /* The arcs of the blocks come first, and then those of the edges, in their order. */
    PGO_LOCAL(pgo_arcs, arcs);
    PGO_RESERVE(arcs, (size_t)cfg->block_count + edge_count + 2);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        PGO_PUSH(arcs, arc_for(top_of(block), bottom_of(block), blocks[block],
                               block ? costs->block : costs->entry, is_reached[block] ? max_count : 0));
    for (uint32_t block = 0; block < cfg->block_count; block++)
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++)
            PGO_PUSH(arcs, arc_for(bottom_of(block), top_of(cfg->successors.neighbours[edge]), edges[edge],
                                   costs->edge, is_reached[block] ? max_count : 0));
    PGO_PUSH(arcs, (struct pgo_arc){.from = outside, .to = top_of(0)});
    for (uint32_t block = 0; block < cfg->block_count; block++)
        if (firsts[block] == firsts[block + 1])
            PGO_PUSH(arcs, (struct pgo_arc){.from = bottom_of(block), .to = outside});

    pgo_circulate(outside + 1, arcs);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        blocks[block].count = is_reached[block] ? arcs.at[block].flow : 0;
    for (uint32_t block = 0; block < cfg->block_count; block++)
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++)
            edges[edge].count = is_reached[block] ? arcs.at[cfg->block_count + edge].flow : 0;
    pgo_cfg_join_islands(cfg, blocks, edges);
    pgo_cfg_spread_flow(cfg, blocks, edges);
}
