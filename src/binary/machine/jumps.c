/* What an indirect jump is. BOLT knows a few idioms, and first looks for them backwards through the whole
 * function, in the order of addresses. It trusts one only if it later turns out to lie within the jump's
 * block. */
#include "binary/machine/draft.h"
#include "binary/machine/memory.h"

/* Each jump may cost a walk through all of its function. */
enum { MAX_STEPS_BACK = 1 << 24 };

/* Where a jump gets its target. */
struct idiom {
    enum {
        UNKNOWN,
        POINTER,  /* jmp *vaddr */
        ARRAY,    /* jmp *vaddr(,%index,8), perhaps by way of a register */
        RELATIVE, /* lea vaddr(%rip), %a; movslq (%a,%index,4), %b; add %a, %b; jmp *%b */
    } kind;
    uint64_t vaddr;
    uint64_t fixed_entry; /* RELATIVE with a constant index is unknown, but this address in it is no table */
};

/* A walk backwards from a jump. */
struct walk {
    struct pgo_draft *draft;
    uint32_t at, floor;
};

static const struct pgo_x86_effect *effect_here(const struct walk *walk) {
    struct pgo_draft *draft = walk->draft;
    const struct pgo_machine_instruction *instruction = &draft->body->instructions.at[walk->at];
    draft->effects = draft->effects ?: g_new0(struct pgo_x86_effect, draft->body->instructions.len);
    struct pgo_x86_effect *effect = &draft->effects[walk->at];
    if (!effect->scale) {
        *effect = pgo_x86_effect(draft->function->bytes + instruction->offset, instruction->size);
        effect->scale = effect->scale ?: 1;
    }
    return effect;
}

/* Steps to the last instruction that changed one of the registers. NULL if there is none. */
static const struct pgo_x86_effect *step_to_writer(struct walk *walk, unsigned registers) {
    while (walk->at > walk->floor) {
        if (walk->draft->steps_back == MAX_STEPS_BACK) {
            walk->draft->body->doubt = "it has too many indirect jumps to follow";
            return NULL;
        }
        walk->draft->steps_back++;
        walk->at--;
        if (effect_here(walk)->written & registers)
            return effect_here(walk);
    }
    return NULL;
}

static uint64_t address_here(const struct walk *walk) {
    const struct pgo_machine_instruction *instruction = &walk->draft->body->instructions.at[walk->at];
    const struct pgo_x86_effect *effect = effect_here(walk);
    uint64_t end = walk->draft->function->start + instruction->offset + instruction->size;
    return (effect->base == PGO_X86_RIP ? end : 0) + effect->displacement;
}

static bool is_rip_relative(const struct pgo_x86_effect *effect, unsigned kind) {
    return effect && effect->kind == kind && effect->base == PGO_X86_RIP;
}

/* The walk is at the addition of two registers. */
static struct idiom match_relative(struct walk *walk, unsigned one, unsigned other) {
    const struct pgo_x86_effect *second = one == other ? NULL : step_to_writer(walk, 1U << one | 1U << other);
    if (!second)
        return (struct idiom){.kind = UNKNOWN};
    const unsigned remaining = second->target == one ? other : one;

    if (second->kind == PGO_X86_LOAD_OFFSET && second->base == remaining &&
        second->index != PGO_X86_NO_REGISTER && second->scale == 4 && second->displacement == 0 &&
        is_rip_relative(step_to_writer(walk, 1U << remaining), PGO_X86_ADDRESS))
        return (struct idiom){.kind = RELATIVE, .vaddr = address_here(walk)};
    if (is_rip_relative(second, PGO_X86_ADDRESS) &&
        is_rip_relative(step_to_writer(walk, 1U << remaining), PGO_X86_LOAD_OFFSET))
        return (struct idiom){.kind = UNKNOWN, .fixed_entry = address_here(walk)};
    return (struct idiom){.kind = UNKNOWN};
}

static struct idiom match(struct walk walk) {
    const struct pgo_x86_effect *jump = effect_here(&walk);
    const struct pgo_x86_effect *load =
        jump->kind == PGO_X86_JUMP_TO ? step_to_writer(&walk, 1U << jump->target) : jump;
    if (load && load->kind == PGO_X86_ADD)
        return match_relative(&walk, load->target, load->base);
    if (!load || (load->kind != PGO_X86_LOAD && load->kind != PGO_X86_JUMP_VIA) ||
        (load->base != PGO_X86_NO_REGISTER && load->base != PGO_X86_RIP))
        return (struct idiom){.kind = UNKNOWN};
    if (load == jump && load->index == PGO_X86_NO_REGISTER)
        return (struct idiom){.kind = POINTER, .vaddr = address_here(&walk)};
    return (struct idiom){.kind = load->scale == 8 ? ARRAY : UNKNOWN, .vaddr = address_here(&walk)};
}

/* The first guess */

static uint32_t find_table(const struct pgo_draft *draft, uint64_t vaddr) {
    uint32_t index = 0;
    while (index < draft->tables.len && draft->tables.at[index].vaddr != vaddr)
        index++;
    return index;
}

static uint32_t add_table(struct pgo_draft *draft, struct pgo_jump_table table) {
    uint32_t index = find_table(draft, table.vaddr);
    if (index == draft->tables.len)
        PGO_PUSH(draft->tables, table);
    return index;
}

static void follow_pointer(const struct pgo_elf *elf, struct pgo_draft *draft,
                           struct pgo_machine_instruction *jump, uint64_t vaddr) {
    struct pgo_cursor in = pgo_memory_at(elf, vaddr);
    const uint64_t target = pgo_cursor_u64(&in), offset = target - draft->function->start;
    if (offset < draft->function->size) {
        draft->marks[offset] |= PGO_MARK_ENTRY;
        jump->role = PGO_ROLE_JUMP;
        jump->is_direct = true;
        jump->displacement = (int32_t)(offset - jump->offset - jump->size);
    } else {
        PGO_PUSH(draft->references, target);
        jump->role = PGO_ROLE_TAIL_CALL;
    }
}

static void guess(const struct pgo_drafts *drafts, struct pgo_draft *draft, uint32_t index,
                  struct idiom idiom) {
    struct pgo_machine_instruction *jump = &draft->body->instructions.at[index];
    const struct pgo_elf_section *section = pgo_section_at(drafts->program->elf, idiom.vaddr);
    const struct pgo_jump_table table = {.vaddr = idiom.vaddr, .is_relative = idiom.kind == RELATIVE};
    if (section && idiom.kind == POINTER) {
        if (!(section->flags & SHF_WRITE))
            follow_pointer(drafts->program->elf, draft, jump, idiom.vaddr);
    } else if (pgo_draft_is_table(drafts, draft, table)) {
        jump->role = PGO_ROLE_TABLE_JUMP;
        PGO_PUSH(draft->table_jumps, (struct pgo_table_jump){index, add_table(draft, table)});
    } else if (!section || idiom.kind == ARRAY) {
        jump->role = PGO_ROLE_TAIL_CALL;
    }
}

void pgo_draft_guess_jumps(const struct pgo_drafts *drafts, struct pgo_draft *draft) {
    PGO_LOCAL(pgo_addresses, fixed_entries);
    for (uint32_t i = 0; i < draft->body->instructions.len; i++) {
        if (draft->body->instructions.at[i].role != PGO_ROLE_UNKNOWN_JUMP)
            continue;
        const struct idiom idiom = match((struct walk){draft, i, 0});
        if (idiom.kind != UNKNOWN)
            guess(drafts, draft, i, idiom);
        if (idiom.fixed_entry)
            PGO_PUSH(fixed_entries, idiom.fixed_entry);
    }
    /* Relocations give a table away even where the idiom does not. */
    pgo_addresses_settle(&fixed_entries);
    PGO_FOREACH (vaddr, draft->references) {
        const struct pgo_jump_table table = {.vaddr = *vaddr, .is_relative = true};
        if (pgo_addresses_has(&drafts->pointers.relative, *vaddr) &&
            !pgo_addresses_has(&fixed_entries, *vaddr) && pgo_draft_is_table(drafts, draft, table))
            add_table(draft, table);
    }
}

/* The verdict */

static bool has_mark(const struct pgo_draft *draft, uint32_t offset, uint32_t end, unsigned mark) {
    while (offset < end && !(draft->marks[offset] & mark))
        offset++;
    return offset < end;
}

/* The role of the indirect jump that ends a block; unknown if BOLT cannot explain it. */
static enum pgo_role explain(struct pgo_draft *draft, uint32_t index) {
    const struct pgo_machine_block *block = &draft->body->blocks.at[index];
    const struct pgo_machine_instruction *jump = pgo_machine_last(draft->body, index);
    if (draft->body->blocks.len == 1)
        return PGO_ROLE_TAIL_CALL;
    if (jump->role == PGO_ROLE_UNKNOWN_JUMP)
        return has_mark(draft, block->offset, jump->offset, PGO_MARK_POP) ? PGO_ROLE_TAIL_CALL : jump->role;
    return match((struct walk){draft, block->end - 1, block->first}).kind == UNKNOWN ? PGO_ROLE_UNKNOWN_JUMP
                                                                                     : jump->role;
}

/* llvm-bolt stops at the first jump that it cannot explain, and leaves the function as it is. With --strict,
 * which perf2bolt uses where there are relocations, it goes on: such a jump may lead to any label that data
 * points to. Only then does the graph matter, so that is the one to have. */
void pgo_draft_settle_jumps(const struct pgo_drafts *drafts, struct pgo_draft *draft) {
    struct pgo_machine_body *body = draft->body;
    const bool is_strict = drafts->program->has_relocations;
    const bool has_labels_in_data = has_mark(draft, 0, draft->function->size, PGO_MARK_IN_DATA);
    bool has_stopped = false;
    for (uint32_t block = 0; block < body->blocks.len; block++) {
        const struct walk walk = {.draft = draft, .at = body->blocks.at[block].end - 1};
        struct pgo_machine_instruction *jump = &body->instructions.at[walk.at];
        if (jump->is_direct || jump->role == PGO_ROLE_CALL || !pgo_role_may_call(jump->role))
            continue;
        enum pgo_role role = explain(draft, block);
        if (role == PGO_ROLE_UNKNOWN_JUMP) {
            pgo_draft_obstruct(draft, "BOLT cannot tell where one of its indirect jumps leads");
            has_stopped = !is_strict;
            role = has_labels_in_data ? role : PGO_ROLE_TAIL_CALL;
        }
        jump->role = has_stopped ? jump->role : role;
        if (jump->role == PGO_ROLE_TAIL_CALL)
            jump->opcode = effect_here(&walk)->kind == PGO_X86_JUMP_TO ? PGO_X86_JMP32R : PGO_X86_JMP32M;
    }
}
