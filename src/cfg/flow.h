/* Profile inference: from counts that are noisy or missing to ones that some run could have produced.
 * The model is that of He, Mestre, Pupyrev, Wang and Yu, "Profile inference revisited" (2022). */
#pragma once

#include "cfg/cfg.h"

/* How often a block ran, or an edge was taken. */
struct pgo_weight {
    uint64_t count; /* 0 unless known */
    bool is_known;
    bool is_unlikely; /* it gets flow only where there is no other way */
};

/* The price of changing a count by one. */
struct pgo_weight_costs {
    uint16_t up, down;
    uint16_t up_from_zero, up_from_unknown;
};

struct pgo_inference_costs {
    struct pgo_weight_costs entry, block, edge;
};

/* Those of LLVM's sample loader, which knows no edge's count. */
#define PGO_SAMPLE_LOADER_COSTS \
    ((struct pgo_inference_costs){.entry = {40, 10, 40, 0}, .block = {10, 20, 11, 0}})

/* Replaces the counts by the cheapest ones under which all that enters a block leaves it again. Flow starts
 * at the entry and ends in blocks without successors. Where nothing is known it is split evenly, and a loop
 * that ran is entered at least once, even if it has no way out. Blocks that the entry does not reach get 0.
 *
 * `edges` has an item for each of cfg->successors.neighbours. Threads may call this at once. */
void pgo_cfg_infer_flow(const struct pgo_cfg *cfg, const struct pgo_inference_costs *costs,
                        struct pgo_weight *blocks, struct pgo_weight *edges);
