#include "binary/machine/draft.h"

static struct pgo_x86_instruction identify(const struct pgo_machine_function *function, uint32_t offset) {
    return pgo_x86_identify(function->bytes + offset, function->reach - offset);
}

static bool is_all_zeros(const struct pgo_machine_function *function, uint32_t offset) {
    while (offset < function->size && !function->bytes[offset])
        offset++;
    return offset == function->size;
}

static bool has_sound_padding(const struct pgo_machine_function *function) {
    for (uint32_t offset = function->size; offset < function->reach;) {
        if (function->bytes[offset] == 0x00 || function->bytes[offset] == 0xcc) {
            offset++;
            continue;
        }
        struct pgo_x86_instruction filler = identify(function, offset);
        offset += filler.decoded.size;
        bool skips_padding = filler.decoded.flow == PGO_FLOW_JUMP && filler.decoded.displacement >= 0 &&
                             (uint32_t)filler.decoded.displacement <= function->reach - offset;
        if (filler.trait != PGO_X86_NOP && !skips_padding)
            return false;
    }
    return true;
}

static enum pgo_role role_of(const struct pgo_x86_instruction *found) {
    static const enum pgo_role by_flow[PGO_FLOW_TRAP + 1] = {
        [PGO_FLOW_CONDITIONAL] = PGO_ROLE_CONDITIONAL,
        [PGO_FLOW_JUMP] = PGO_ROLE_JUMP,
        [PGO_FLOW_INDIRECT_JUMP] = PGO_ROLE_UNKNOWN_JUMP,
        [PGO_FLOW_CALL] = PGO_ROLE_CALL,
        [PGO_FLOW_RETURN] = PGO_ROLE_RETURN,
    };
    switch (found->trait) {
    case PGO_X86_NOP:
        /* Zydis counts some hints among them, which LLVM does not. */
        return g_str_has_prefix(pgo_x86_mnemonic(found->opcode), "nop") ? PGO_ROLE_NOP : PGO_ROLE_PLAIN;
    case PGO_X86_PREFIX:
        return PGO_ROLE_PREFIX;
    case PGO_X86_STOP:
        return PGO_ROLE_STOP;
    default:
        /* Zydis has xend for a conditional jump. */
        if (found->decoded.flow == PGO_FLOW_CONDITIONAL && !found->decoded.is_direct)
            return PGO_ROLE_PLAIN;
        return by_flow[found->decoded.flow];
    }
}

static void follow_direct(struct pgo_draft *draft, struct pgo_machine_instruction *instruction) {
    const struct pgo_machine_function *function = draft->function;
    const uint64_t target = pgo_machine_target(instruction);
    if (instruction->role == PGO_ROLE_CONDITIONAL && strcmp(pgo_x86_mnemonic(instruction->opcode), "j") == 0)
        instruction->opcode = PGO_X86_JCC_1;
    if (target < function->size) {
        draft->marks[target] |= PGO_MARK_TARGET;
        if (instruction->role == PGO_ROLE_CALL && target)
            draft->body->doubt = "it calls into its own middle";
    } else if (target == function->size && target < function->reach) {
        /* What __builtin_unreachable() leaves. */
        instruction->opcode = PGO_X86_NOOP;
        instruction->role = PGO_ROLE_NOP;
        instruction->is_direct = false;
    } else {
        PGO_PUSH(draft->references, function->start + target);
        if (instruction->role == PGO_ROLE_CONDITIONAL) {
            instruction->role = PGO_ROLE_CONDITIONAL_TAIL_CALL;
        } else if (instruction->role == PGO_ROLE_JUMP) {
            instruction->role = PGO_ROLE_TAIL_CALL;
            instruction->opcode = PGO_X86_JMP_4;
        }
    }
}

static void follow_address(struct pgo_draft *draft, uint64_t target) {
    if (target >= draft->function->size) {
        PGO_PUSH(draft->references, draft->function->start + target);
    } else if (target) {
        draft->marks[target] |= PGO_MARK_ENTRY;
        draft->takes_own_address = true;
    }
}

static void add_instruction(struct pgo_draft *draft, uint32_t offset,
                            const struct pgo_x86_instruction *found) {
    struct pgo_machine_instruction instruction = {.offset = offset,
                                                  .displacement = found->decoded.displacement,
                                                  .opcode = found->opcode,
                                                  .size = found->decoded.size,
                                                  .role = role_of(found),
                                                  .condition = found->condition,
                                                  .is_direct = found->decoded.is_direct};
    draft->marks[offset] |= PGO_MARK_INSTRUCTION | (found->trait == PGO_X86_POP ? PGO_MARK_POP : 0);
    if (found->opcode == PGO_X86_UNNAMED)
        draft->body->doubt = "pgokit does not know what LLVM calls one of its instructions";
    if (found->trait == PGO_X86_COUNTED_JUMP)
        pgo_draft_abandon(draft, "it has a loop or jrcxz instruction");
    if (instruction.is_direct)
        follow_direct(draft, &instruction);
    else if (found->is_rip_relative)
        follow_address(draft, pgo_machine_target(&instruction));
    PGO_PUSH(draft->body->instructions, instruction);
}

static void give_up(struct pgo_draft *draft, const struct pgo_x86_instruction *found) {
    if (found->trait == PGO_X86_TOO_NEW)
        draft->body->doubt = "it seems to have an instruction that is too new for pgokit";
    pgo_draft_abandon(draft,
                      found->trait == PGO_X86_TOO_NEW ? NULL : "some of its bytes are not instructions");
}

void pgo_draft_sweep(const struct pgo_drafts *drafts, struct pgo_draft *draft) {
    const struct pgo_machine_function *function = draft->function;
    if (drafts->program->elf->machine != EM_X86_64) {
        draft->body->doubt = "pgokit knows BOLT's rules only for x86-64";
        pgo_draft_abandon(draft, NULL);
        return;
    }
    draft->marks = g_malloc0(function->size);
    PGO_RESERVE(draft->body->instructions, function->size / 4);
    for (uint32_t offset = 0; offset < function->size;) {
        const struct pgo_x86_instruction found = identify(function, offset);
        if (found.decoded.flow == PGO_FLOW_INVALID) {
            if (!offset || !is_all_zeros(function, offset))
                give_up(draft, &found);
            break;
        }
        add_instruction(draft, offset, &found);
        offset += found.decoded.size;
    }
    if (drafts->program->has_relocations && !has_sound_padding(function))
        pgo_draft_abandon(draft, "what follows it is neither padding nor a function");
}

/* Skimming
 *
 * Decoding all functions would cost more than the rest of the job. Looking at every byte as if an instruction
 * started there is cheap, and leaves only a few to decode. */

static bool enters_draft(const struct pgo_drafts *drafts, uint64_t vaddr) {
    const struct pgo_draft *draft = pgo_draft_at(drafts, vaddr);
    return draft && vaddr != draft->function->start &&
           draft->marks[vaddr - draft->function->start] & PGO_MARK_INSTRUCTION;
}

/* What the 32-bit displacement that ends at `end` leads to. */
static uint64_t far_target(const struct pgo_machine_function *function, uint32_t end) {
    int32_t displacement;
    memcpy(&displacement, function->bytes + end - sizeof displacement, sizeof displacement);
    return function->start + end + GINT32_FROM_LE(displacement);
}

/* How the instructions start that end with such a displacement. With a `mask`, the opcode has a second byte.
 */
static const struct far_form {
    uint8_t first, mask, second;
    bool is_lea;
} far_forms[] = {
    {.first = 0xe8},           /* call */
    {.first = 0xe9},           /* jmp */
    {0x0f, 0xf0, 0x80, false}, /* jcc */
    {0x8d, 0xc7, 0x05, true},  /* lea, from the instruction pointer */
};

static bool may_jump_far(const struct pgo_drafts *drafts, const struct pgo_machine_function *function,
                         pgo_table_starts *tables) {
    const uint8_t *const bytes = function->bytes, *const end = bytes + function->size;
    bool may = false;
    for (const struct far_form *form = far_forms; form < far_forms + G_N_ELEMENTS(far_forms); form++) {
        const int size = form->mask ? 6 : 5;
        for (const uint8_t *at = bytes; (at = memchr(at, form->first, end - at)) && end - at >= size; at++) {
            if ((at[1] & form->mask) != form->second)
                continue;
            const uint64_t target = far_target(function, at - bytes + size);
            if (form->is_lea && pgo_addresses_has(&drafts->pointers.relative, target))
                PGO_PUSH(*tables,
                         (struct pgo_table_start){target, pgo_machine_index(drafts->program, function)});
            else if (!form->is_lea && target - function->start >= function->size)
                may = may || enters_draft(drafts, target);
        }
    }
    return may;
}

static bool may_jump_near(const struct pgo_drafts *drafts, const struct pgo_machine_function *function) {
    for (uint32_t at = 0; at + 2 <= function->size; at++) {
        if (at == -INT8_MIN && function->size > -2 * INT8_MIN)
            at = function->size + INT8_MIN - 1;
        if (function->bytes[at] != 0xeb && (function->bytes[at] & 0xf0) != 0x70)
            continue;
        const uint64_t target = (uint64_t)at + 2 + (int8_t)function->bytes[at + 1];
        if (target >= function->size && enters_draft(drafts, function->start + target))
            return true;
    }
    return false;
}

void pgo_drafts_skim(const struct pgo_drafts *drafts, const struct pgo_machine_function *function,
                     pgo_addresses *entries, pgo_table_starts *tables) {
    if (function->is_stub || !(may_jump_far(drafts, function, tables) || may_jump_near(drafts, function)))
        return;
    for (uint32_t offset = 0; offset < function->size;) {
        const struct pgo_decoded decoded = pgo_x86_decode(function->bytes + offset, function->reach - offset);
        if (decoded.flow == PGO_FLOW_INVALID)
            return;
        offset += decoded.size;
        const uint64_t target = function->start + offset + decoded.displacement;
        if (decoded.is_direct && enters_draft(drafts, target))
            PGO_PUSH(*entries, target);
    }
}
