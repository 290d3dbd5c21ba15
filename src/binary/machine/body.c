#include "binary/machine/body.h"

void pgo_machine_body_destroy(struct pgo_machine_body *body) {
    if (!body)
        return;
    PGO_FREE(body->instructions);
    PGO_FREE(body->blocks);
    PGO_FREE(body->call_sites);
    PGO_FREE(body->table_neighbours);
    pgo_cfg_deinit(&body->cfg);
    g_free(body);
}

uint32_t pgo_machine_block_at(const struct pgo_machine_body *body, uint64_t offset) {
    if (body->blocks.len == 0)
        return PGO_NO_BLOCK;
    const struct pgo_machine_instruction *last = pgo_machine_last(body, body->blocks.len - 1);
    if (offset >= last->offset + last->size)
        return PGO_NO_BLOCK;
    return PGO_PARTITION_POINT(block, body->blocks, block->offset <= offset) - 1;
}

const struct pgo_machine_instruction *pgo_machine_instruction_at(const struct pgo_machine_body *body,
                                                                 uint64_t offset) {
    return PGO_FIND(instruction, body->instructions, PGO_COMPARE(instruction->offset, offset));
}

uint32_t pgo_machine_edge(const struct pgo_machine_body *body, uint32_t from, uint32_t to) {
    const struct pgo_blocks ways = pgo_neighbours(body->cfg.successors, from);
    const uint32_t way = ways.len == 2 ? ways.at[0] != to : PGO_PARTITION_POINT(each, ways, *each < to);
    return way < ways.len && ways.at[way] == to ? body->cfg.successors.firsts[from] + way : PGO_NO_EDGE;
}

/* The block's conditional jump, which a plain one may follow; or NULL. */
static const struct pgo_machine_instruction *conditional_of(const struct pgo_machine_body *body,
                                                            uint32_t block) {
    const struct pgo_machine_instruction *jump = pgo_machine_last(body, block);
    if (jump->role == PGO_ROLE_JUMP && jump > &body->instructions.at[body->blocks.at[block].first])
        jump--;
    return jump->role == PGO_ROLE_CONDITIONAL ? jump : NULL;
}

uint32_t pgo_machine_edge_source(const struct pgo_machine_body *body, uint32_t from, uint32_t to) {
    const struct pgo_machine_instruction *conditional = conditional_of(body, from);
    bool is_taken = conditional && pgo_machine_target(conditional) == body->blocks.at[to].offset;
    return (is_taken ? conditional : pgo_machine_last(body, from))->offset;
}

/* The depth-first order */

static void push_landing_pads(const struct pgo_machine_body *body, uint32_t block, pgo_block_order *stack) {
    const uint32_t floor = stack->len;
    for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++) {
        const struct pgo_machine_instruction *call = &body->instructions.at[i];
        if (call->role != PGO_ROLE_CALL)
            continue;
        const struct pgo_call_site *site =
            PGO_FIND_LAST(each, body->call_sites, each->offset <= call->offset);
        if (!site || call->offset - site->offset >= site->size)
            continue;
        uint32_t pad = pgo_machine_block_at(body, site->landing_pad), seen = floor;
        while (seen < stack->len && stack->at[seen] != pad)
            seen++;
        if (seen == stack->len)
            PGO_PUSH(*stack, pad);
    }
}

/* So that inverting a jump changes nothing, the walk first takes the way on which one condition of each pair
 * fails. Those conditions are o, b, e, a, s, p, l and g. */
static bool visits_target_first(const struct pgo_machine_instruction *conditional) {
    return conditional && !(0x9595 >> conditional->condition & 1);
}

static void walk_depth_first(const struct pgo_machine_body *body, pgo_block_order *order) {
    g_autofree bool *is_visited = g_new0(bool, body->blocks.len);
    PGO_LOCAL(pgo_block_order, stack);
    for (uint32_t block = body->blocks.len; block--;)
        if (body->blocks.at[block].is_entry)
            PGO_PUSH(stack, block);
    while (stack.len) {
        const uint32_t block = stack.at[--stack.len];
        if (is_visited[block])
            continue;
        is_visited[block] = true;
        PGO_PUSH(*order, block);
        push_landing_pads(body, block, &stack);
        const struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, block);
        const bool is_reversed = visits_target_first(conditional_of(body, block));
        for (uint32_t i = 0; i < successors.len; i++)
            PGO_PUSH(stack, successors.at[is_reversed ? successors.len - 1 - i : i]);
    }
}

pgo_block_order pgo_machine_block_order(const struct pgo_machine_body *body, bool is_dfs_order) {
    pgo_block_order order = {0};
    PGO_RESERVE(order, body->blocks.len);
    if (is_dfs_order)
        walk_depth_first(body, &order);
    else
        for (uint32_t block = 0; block < body->blocks.len; block++)
            PGO_PUSH(order, block);
    return order;
}
