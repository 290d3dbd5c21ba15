#include "binary/blocks.h"

#define NO_TARGET UINT32_MAX

static bool falls_through(const struct pgo_instruction *instruction) {
    return instruction->flow != PGO_FLOW_JUMP && instruction->flow != PGO_FLOW_INDIRECT_JUMP &&
           instruction->flow != PGO_FLOW_RETURN;
}

/* For each instruction, the index of the one in this listing that it jumps to. */
static uint32_t *find_targets(const struct pgo_listing *listing) {
    uint32_t *targets = g_new(uint32_t, listing->instructions.len);
    for (uint32_t i = 0; i < listing->instructions.len; i++) {
        const struct pgo_instruction *instruction = &listing->instructions.at[i];
        uint64_t vaddr;
        if (instruction->flow == PGO_FLOW_CALL || !pgo_instruction_target(listing, instruction, &vaddr) ||
            !pgo_listing_find(listing, vaddr, &targets[i]))
            targets[i] = NO_TARGET;
    }
    return targets;
}

static uint32_t *number_blocks(const struct pgo_listing *listing, const uint32_t *targets) {
    uint32_t count = listing->instructions.len;
    uint32_t *block_of = g_new0(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        const struct pgo_instruction *instruction = &listing->instructions.at[i];
        if (targets[i] != NO_TARGET)
            block_of[targets[i]] = 1;
        if (instruction->flow == PGO_FLOW_CONDITIONAL || !falls_through(instruction))
            block_of[i + 1] = 1;
    }
    block_of[0] = 0;
    for (uint32_t i = 1; i < count; i++)
        block_of[i] += block_of[i - 1];
    return block_of;
}

void pgo_machine_cfg_init(struct pgo_machine_cfg *graph, const struct pgo_listing *listing) {
    uint32_t count = listing->instructions.len;
    g_autofree uint32_t *targets = find_targets(listing);
    const uint32_t *block_of = graph->block_of = number_blocks(listing, targets);
    const uint32_t dispatch = block_of[count - 1] + 1;

    PGO_LOCAL(pgo_edges, edges);
    for (uint32_t i = 0; i < count; i++) {
        const struct pgo_instruction *instruction = &listing->instructions.at[i];
        if (targets[i] != NO_TARGET)
            PGO_PUSH(edges, (struct pgo_edge){block_of[i], block_of[targets[i]]});
        if (instruction->flow == PGO_FLOW_INDIRECT_JUMP)
            PGO_PUSH(edges, (struct pgo_edge){block_of[i], dispatch});
        if (i + 1 < count && block_of[i + 1] != block_of[i] && falls_through(instruction))
            PGO_PUSH(edges, (struct pgo_edge){block_of[i], block_of[i + 1]});
    }
    g_autofree bool *is_reached = g_new0(bool, dispatch + 1);
    PGO_FOREACH (edge, edges)
        is_reached[edge->to] = true;
    for (uint32_t block = 1; is_reached[dispatch] && block < dispatch; block++)
        if (!is_reached[block])
            PGO_PUSH(edges, (struct pgo_edge){dispatch, block});
    pgo_cfg_init(&graph->cfg, dispatch + is_reached[dispatch], edges);
}

void pgo_machine_cfg_deinit(struct pgo_machine_cfg *graph) {
    pgo_cfg_deinit(&graph->cfg);
    g_free(graph->block_of);
}
