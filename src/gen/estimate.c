#include "gen/estimate.h"

#include "binary/blocks.h"
#include "cfg/flow.h"
#include "cfg/structure.h"

#include <math.h>

/* Leaves room for fractions. */
enum { SCALE = 256 };

/* Entering a block takes time too: as much as so many instructions. */
enum { BLOCK_OVERHEAD = 2 };

/* Hits pile up behind the few instructions that stall, which says little about how often a block ran. So
 * their square roots are averaged. Squaring that would undo the scaling, but on the corpus a lower power
 * agrees better with the true counts: the blocks with most hits are also the slowest. */
static const double POWER = 1.5;

static uint64_t estimate_block(const uint64_t *hits, uint32_t count) {
    double roots = 0;
    for (uint32_t i = 0; i < count; i++)
        roots += sqrt((double)hits[i]);
    return (uint64_t)ceil(SCALE * pow(roots / (count + BLOCK_OVERHEAD), POWER));
}

static struct pgo_error *estimate_listing(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_execution *execution = context;
    const struct pgo_listing *listing = &execution->code->listings[index];
    uint64_t *counts = &execution->counts[execution->firsts[index]];
    if (!execution->has_run[index])
        return NULL;
    PGO_GUARD(pgo_machine_cfg_deinit) struct pgo_machine_cfg graph;
    pgo_machine_cfg_init(&graph, listing);
    const struct pgo_cfg *cfg = &graph.cfg;
    g_autofree struct pgo_weight *blocks = g_new0(struct pgo_weight, cfg->block_count);
    g_autofree struct pgo_weight *edges = g_new0(struct pgo_weight, cfg->successors.firsts[cfg->block_count]);
    for (uint32_t first = 0, end = 0; first < listing->instructions.len; first = end) {
        while (end < listing->instructions.len && graph.block_of[end] == graph.block_of[first])
            end++;
        blocks[graph.block_of[first]] =
            (struct pgo_weight){estimate_block(counts + first, end - first), .is_known = true};
    }
    for (uint32_t i = 0; i < listing->instructions.len; i++)
        counts[i] = blocks[graph.block_of[i]].count;

    struct pgo_inference_costs costs = PGO_SAMPLE_LOADER_COSTS;
    costs.entry = costs.block;
    pgo_cfg_infer_flow(cfg, &costs, blocks, edges);
    /* Landing pads, and blocks that only another part of the function leads to, get no flow. */
    g_autofree bool *is_reached = pgo_cfg_reached(cfg);
    for (uint32_t i = 0; i < listing->instructions.len; i++)
        if (is_reached[graph.block_of[i]])
            counts[i] = blocks[graph.block_of[i]].count;
    return NULL;
}

static void add_direct_calls(struct pgo_execution *execution, const struct pgo_listing *listing) {
    for (uint32_t i = 0; i < listing->instructions.len; i++) {
        const struct pgo_instruction *instruction = &listing->instructions.at[i];
        uint64_t target,
            count = execution->counts[pgo_execution_number(execution, (struct pgo_spot){listing, i})];
        if (!count || instruction->flow == PGO_FLOW_CONDITIONAL ||
            !pgo_instruction_target(listing, instruction, &target))
            continue;
        const struct pgo_extent *callee = pgo_binary_extent_at(execution->code->binary, target);
        if (callee && callee->start == target)
            PGO_PUSH(execution->calls,
                     (struct pgo_call){listing, i, pgo_code_listing(execution->code, callee), count});
    }
}

struct pgo_error *pgo_estimate_execution(struct pgo_execution *execution,
                                         const struct pgo_parallel *parallel) {
    uint32_t listing_count = execution->code->binary->extents.len;
    PGO_TRY(pgo_parallel_for(parallel, NULL, listing_count, estimate_listing, execution));
    for (uint32_t i = 0; i < listing_count; i++)
        add_direct_calls(execution, &execution->code->listings[i]);
    return NULL;
}
