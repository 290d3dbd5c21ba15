#include "gen/estimate.h"

#include "binary/blocks.h"

/* A hit on a block of one instruction counts so much, which leaves room for fractions. */
enum { COUNT_PER_HIT = 64 };

static struct pgo_error *estimate_listing(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_execution *execution = context;
    const struct pgo_listing *listing = &execution->code->listings[index];
    uint64_t *counts = &execution->counts[execution->firsts[index]];
    if (!execution->has_run[index])
        return NULL;
    PGO_GUARD(pgo_machine_cfg_deinit) struct pgo_machine_cfg graph;
    pgo_machine_cfg_init(&graph, listing);
    for (uint32_t first = 0, end; first < listing->instructions.len; first = end) {
        uint64_t hits = 0;
        for (end = first; end < listing->instructions.len && graph.block_of[end] == graph.block_of[first];
             end++)
            pgo_accumulate(&hits, counts[end]);
        for (uint32_t i = first; i < end; i++)
            counts[i] = pgo_saturating_multiply(hits, COUNT_PER_HIT) / (end - first);
    }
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
