#include "binary/machine/draft.h"

static void mark_landing_pads(const struct pgo_elf *elf, struct pgo_draft *draft) {
    const struct pgo_machine_function *function = draft->function;
    pgo_call_sites *sites = &draft->body->call_sites;
    if (!pgo_call_sites_read(elf, function->call_sites, function->start, sites))
        draft->body->doubt = "its exception table is damaged";
    uint32_t count = 0;
    PGO_FOREACH (site, *sites) {
        site->landing_pad -= function->start;
        if (site->landing_pad > function->size) {
            draft->spans_fragments = true;
            break;
        }
        if (site->landing_pad < function->size && draft->marks[site->landing_pad] & PGO_MARK_INSTRUCTION) {
            draft->marks[site->landing_pad] |= PGO_MARK_LANDING_PAD;
            sites->at[count++] = *site;
        }
    }
    sites->len = count;
}

static void check_labels(const struct pgo_machine_program *program, struct pgo_draft *draft) {
    for (uint32_t offset = 1; offset < draft->function->size; offset++) {
        const uint8_t mark = draft->marks[offset];
        if (!(mark & PGO_MARKS_OF_A_LABEL))
            continue;
        if (!(mark & PGO_MARK_INSTRUCTION))
            pgo_draft_abandon(draft, "something leads into the middle of one of its instructions");
        if (mark & PGO_MARK_ENTRY && !program->has_relocations)
            pgo_draft_obstruct(draft,
                               "it has several entries, and the binary was linked without --emit-relocs");
        if (mark & PGO_MARK_IN_DATA && !(mark & PGO_MARK_IN_TABLE))
            pgo_draft_obstruct(draft, "data other than a jump table holds the address of one of its labels");
    }
}

static bool starts_block(const struct pgo_draft *draft, const struct pgo_machine_instruction *instruction) {
    if (instruction->offset == 0 || draft->marks[instruction->offset] & PGO_MARKS_OF_A_LABEL)
        return true;
    const enum pgo_role before = instruction[-1].role;
    /* A jump right after a conditional one is that one's other way out. BOLT sees ud2 and hlt like that too.
     */
    if (instruction->role == PGO_ROLE_JUMP && (before == PGO_ROLE_CONDITIONAL || before == PGO_ROLE_STOP))
        return false;
    return before > PGO_ROLE_CALL;
}

static void cut_blocks(struct pgo_draft *draft) {
    struct pgo_machine_body *body = draft->body;
    for (uint32_t i = 0; i < body->instructions.len; i++) {
        const struct pgo_machine_instruction *instruction = &body->instructions.at[i];
        const uint8_t mark = draft->marks[instruction->offset];
        if (starts_block(draft, instruction))
            PGO_PUSH(body->blocks, (struct pgo_machine_block){.offset = instruction->offset,
                                                              .first = i,
                                                              .is_entry = i == 0 || mark & PGO_MARK_ENTRY,
                                                              .is_landing_pad = mark & PGO_MARK_LANDING_PAD});
        body->blocks.at[body->blocks.len - 1].end = i + 1;
    }
}

/* Edges */

struct linker {
    const struct pgo_draft *draft;
    bool is_strict; /* see pgo_draft_settle_jumps() */
    pgo_edges edges;
    const struct pgo_table_jump *table_jump; /* none before this one is still to come */
};

static void link_offset(struct linker *linker, uint32_t from, uint64_t offset) {
    const struct pgo_edge edge = {from, pgo_machine_block_at(linker->draft->body, offset)};
    const struct pgo_edge *last = linker->edges.len ? &linker->edges.at[linker->edges.len - 1] : NULL;
    if (!last || last->from != edge.from || last->to != edge.to)
        PGO_PUSH(linker->edges, edge);
}

static void link_instruction(struct linker *linker, uint32_t block, uint32_t index) {
    const struct pgo_draft *draft = linker->draft;
    const struct pgo_machine_instruction *instruction = &draft->body->instructions.at[index];
    if (instruction->role == PGO_ROLE_CONDITIONAL || instruction->role == PGO_ROLE_JUMP) {
        link_offset(linker, block, pgo_machine_target(instruction));
    } else if (instruction->role == PGO_ROLE_TABLE_JUMP) {
        while (linker->table_jump->instruction != index)
            linker->table_jump++;
        PGO_FOREACH (target, draft->tables.at[linker->table_jump->table].targets)
            link_offset(linker, block, *target - draft->function->start);
    } else if (instruction->role == PGO_ROLE_UNKNOWN_JUMP && linker->is_strict) {
        PGO_FOREACH (target, draft->body->blocks)
            if (draft->marks[target->offset] & PGO_MARK_IN_DATA)
                link_offset(linker, block, target->offset);
    }
}

/* Block hashes depend on the order of predecessors: those that jump come before the one that falls through.
 */
static void link_blocks(struct pgo_draft *draft, bool is_strict) {
    struct pgo_machine_body *body = draft->body;
    struct linker linker = {.draft = draft, .is_strict = is_strict, .table_jump = draft->table_jumps.at};
    for (uint32_t block = 0; block < body->blocks.len; block++)
        for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++)
            link_instruction(&linker, block, i);
    for (uint32_t block = 0; block + 1 < body->blocks.len; block++) {
        const struct pgo_machine_instruction *last = pgo_machine_last(body, block);
        const bool jumps_to_next = last->role == PGO_ROLE_CONDITIONAL && last->displacement == 0;
        if (pgo_role_falls_through(last->role) && !jumps_to_next)
            PGO_PUSH(linker.edges, (struct pgo_edge){block, block + 1});
    }
    pgo_cfg_init(&body->cfg, body->blocks.len, linker.edges);
    PGO_FREE(linker.edges);
}

void pgo_draft_finish(const struct pgo_drafts *drafts, struct pgo_draft *draft) {
    if (draft->function->call_sites && !draft->spans_fragments)
        mark_landing_pads(drafts->program->elf, draft);
    check_labels(drafts->program, draft);
    if (draft->is_abandoned)
        return;
    cut_blocks(draft);
    pgo_draft_settle_jumps(drafts, draft);
    if (draft->takes_own_address)
        pgo_draft_obstruct(draft, "it takes the address of one of its labels");
    link_blocks(draft, drafts->program->has_relocations);
}
