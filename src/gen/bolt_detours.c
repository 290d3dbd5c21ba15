#include "gen/bolt_detours.h"

/* BOLT makes conditional tail calls too, but those have the old offset of a jump further on. */
static bool was_conditional_tail_call(const struct pgo_machine_program *program,
                                      const struct pgo_bolt_translation *translation,
                                      const struct pgo_rewritten *part, const struct pgo_landmark *landmark) {
    if (!landmark->is_branch || landmark == part->landmarks.at ||
        landmark->offset - landmark[-1].offset != landmark->old_offset - landmark[-1].old_offset)
        return false;
    const uint64_t vaddr = part->start + landmark->offset;
    const struct pgo_decoded jump = pgo_elf_decode(program->elf, vaddr);
    if (jump.flow != PGO_FLOW_CONDITIONAL)
        return false;
    const struct pgo_machine_function *target =
        pgo_machine_function_at(program, vaddr + jump.size + jump.displacement);
    const struct pgo_rewritten *other = target ? pgo_bolt_translation_part(translation, target->start) : NULL;
    return !other || other->whole_start != part->whole_start;
}

static void add_detour(pgo_detours *detours, const struct pgo_rewritten *whole, uint32_t tail_call) {
    const uint32_t next = PGO_PARTITION_POINT(block, whole->blocks, block->offset <= tail_call);
    if (next == 0 || next == whole->blocks.len)
        return;
    const struct pgo_old_block *after = &whole->blocks.at[next];
    if (after->index == after[-1].index + 1)
        PGO_PUSH(*detours, (struct pgo_detour){whole->start, after[-1].offset, tail_call, after->offset});
}

static int by_place(const void *left, const void *right) {
    const struct pgo_detour *a = left, *b = right;
    return PGO_COMPARE(a->whole_start, b->whole_start) ?: PGO_COMPARE(a->last, b->last);
}

pgo_detours pgo_detours_find(const struct pgo_machine_program *program,
                             const struct pgo_bolt_translation *translation) {
    pgo_detours detours = {0};
    PGO_FOREACH (part, translation->parts) {
        const struct pgo_rewritten *whole = pgo_bolt_translation_part(translation, part->whole_start);
        PGO_FOREACH (landmark, part->landmarks)
            if (whole && was_conditional_tail_call(program, translation, part, landmark))
                add_detour(&detours, whole, landmark->old_offset);
    }
    PGO_SORT(detours, by_place);
    return detours;
}

const struct pgo_detour *pgo_detour_of(pgo_detours detours, uint64_t whole_start, uint32_t from,
                                       uint32_t to) {
    const struct pgo_detour *found = PGO_FIND_LAST(
        detour, detours,
        detour->whole_start < whole_start || (detour->whole_start == whole_start && detour->first <= from));
    if (!found || found->whole_start != whole_start || from > found->last)
        return NULL;
    /* A recursive call, and a jump within the block, do not leave it. */
    return to == 0 || to == from || (to > found->first && to <= found->next) ? NULL : found;
}
