#include "binary/machine/fit.h"

static const struct pgo_fit misfit = {.is_valid = false}, harmless = {.is_valid = true};

struct pgo_fit pgo_machine_fit_edge(const struct pgo_machine_body *body, uint32_t from_block,
                                    uint32_t to_block) {
    uint32_t edge = pgo_machine_edge(body, from_block, to_block);
    if (edge != PGO_NO_EDGE)
        return (struct pgo_fit){true, 1, {edge}};
    const struct pgo_blocks ways = pgo_neighbours(body->cfg.successors, from_block);
    if (ways.len != 2 || pgo_neighbours(body->cfg.successors, ways.at[1]).len != 1)
        return misfit;
    edge = pgo_machine_edge(body, ways.at[1], to_block);
    return edge == PGO_NO_EDGE
               ? misfit
               : (struct pgo_fit){true, 2, {pgo_machine_edge(body, from_block, ways.at[1]), edge}};
}

/* The last instruction of the block that is no nop; its first if all are. */
static const struct pgo_machine_instruction *last_working(const struct pgo_machine_body *body,
                                                          uint32_t block) {
    const struct pgo_machine_instruction *instruction = pgo_machine_last(body, block);
    while (instruction->role == PGO_ROLE_NOP && instruction->offset > body->blocks.at[block].offset)
        instruction--;
    return instruction;
}

/* BOLT remembers where an instruction was only if it is special in some way, or all but ends a block. */
static const struct pgo_machine_instruction *remembered_at(const struct pgo_machine_body *body,
                                                           uint32_t block, uint64_t offset) {
    const struct pgo_machine_instruction *instruction = pgo_machine_instruction_at(body, offset);
    if (!instruction || (instruction->role != PGO_ROLE_PLAIN && instruction->role != PGO_ROLE_STOP))
        return instruction;
    return instruction == last_working(body, block) ? instruction : NULL;
}

/* Whether `offset` is where the block starts, with or without its leading nops. */
static bool is_start(const struct pgo_machine_body *body, uint32_t block, uint64_t offset) {
    const struct pgo_machine_block *bounds = &body->blocks.at[block];
    uint32_t past_nops = bounds->offset;
    for (uint32_t i = bounds->first; i < bounds->end && body->instructions.at[i].role == PGO_ROLE_NOP; i++)
        past_nops += body->instructions.at[i].size;
    return offset == bounds->offset || offset == past_nops;
}

/* A conditional jump to the end of the function has become a nop, but older profiles list its fall-through.
 */
static bool is_over_dead_jump(const struct pgo_machine_instruction *source, uint64_t to) {
    return source && source->opcode == PGO_X86_NOOP && to == source->offset + source->size;
}

struct pgo_fit pgo_machine_fit_jump(const struct pgo_machine_body *body, uint64_t from, uint64_t to,
                                    bool is_translated) {
    const uint32_t from_block = pgo_machine_block_at(body, from);
    uint32_t to_block = pgo_machine_block_at(body, to);
    if (from_block == PGO_NO_BLOCK || to_block == PGO_NO_BLOCK)
        return misfit;
    const struct pgo_machine_instruction *source = remembered_at(body, from_block, from);
    if (from == to || pgo_neighbours(body->cfg.successors, from_block).len == 0 ||
        is_over_dead_jump(source, to))
        return harmless;
    if (!is_start(body, to_block, to)) {
        const struct pgo_machine_instruction *last = pgo_machine_last(body, to_block);
        if (to == last->offset && last->role == PGO_ROLE_JUMP)
            return harmless;
        if (to <= last->offset || ++to_block == body->blocks.len)
            return misfit;
    }
    if (!source && !(is_translated && from == body->blocks.at[from_block].offset))
        return misfit;
    const bool is_recursion = source && pgo_role_may_call(source->role) && body->blocks.at[to_block].is_entry;
    if (pgo_machine_edge(body, from_block, to_block) == PGO_NO_EDGE &&
        (is_recursion || (is_translated && from_block == to_block)))
        return harmless;
    return pgo_machine_fit_edge(body, from_block, to_block);
}

bool pgo_machine_fits_exit(const struct pgo_machine_body *body, uint64_t from) {
    const struct pgo_machine_instruction *source = pgo_machine_instruction_at(body, from);
    if (source && source->role == PGO_ROLE_PREFIX)
        source = pgo_machine_instruction_at(body, from + 1);
    return source && source->role >= PGO_ROLE_CALL && source->role != PGO_ROLE_STOP;
}
