/* Jump tables. Nothing records their lengths: one goes on for as long as its entries lead into its function.
 */
#include "binary/machine/draft.h"
#include "binary/machine/memory.h"

struct entries {
    const struct pgo_drafts *drafts;
    const struct pgo_machine_function *function;
    struct pgo_jump_table table;
    struct pgo_cursor in;
    uint64_t place; /* of the next one */
};

static struct entries entries_of(const struct pgo_drafts *drafts, const struct pgo_draft *draft,
                                 struct pgo_jump_table table) {
    struct pgo_cursor in = pgo_memory_at(drafts->program->elf, table.vaddr);
    const struct pgo_region *object =
        PGO_FIND(each, drafts->program->objects, PGO_COMPARE(each->vaddr, table.vaddr));
    if (object)
        in = pgo_cursor_slice(&in, object->size);
    return (struct entries){drafts, draft->function, table, in, table.vaddr};
}

/* Entries for cases that cannot happen lead to the end of the function. */
static bool is_at_end(const struct entries *entries, uint64_t target) {
    return target == entries->function->start + entries->function->size;
}

static bool next_entry(struct entries *entries, uint64_t *ret) {
    const struct pgo_machine_program *program = entries->drafts->program;
    const struct pgo_pointers *pointers = &entries->drafts->pointers;
    const bool is_relative = entries->table.is_relative;
    /* BOLT drops the relocations from its output. */
    if (program->has_relocations && !program->is_bolted &&
        !pgo_addresses_has(is_relative ? &pointers->relative : &pointers->absolute, entries->place))
        return false;
    *ret = is_relative ? entries->table.vaddr + (int32_t)pgo_cursor_u32(&entries->in)
                       : pgo_cursor_u64(&entries->in);
    entries->place += is_relative ? 4 : 8;
    if (entries->in.failed || is_at_end(entries, *ret))
        return !entries->in.failed;
    const struct pgo_machine_function *holder = pgo_machine_function_at(program, *ret);
    return holder && *ret - holder->start < holder->size &&
           pgo_machine_whole(holder) == pgo_machine_whole(entries->function);
}

bool pgo_draft_is_table(const struct pgo_drafts *drafts, const struct pgo_draft *draft,
                        struct pgo_jump_table table) {
    const struct pgo_elf_section *section = pgo_section_at(drafts->program->elf, table.vaddr);
    if (!section || section->flags & SHF_EXECINSTR)
        return false;
    /* Entries for the start and the end could as well belong to an array of functions, so they count only
     * once. */
    struct entries entries = entries_of(drafts, draft, table);
    unsigned inner = 0, outer = 0;
    for (uint64_t target; inner + outer < 2 && next_entry(&entries, &target);) {
        if (target == draft->function->start || is_at_end(&entries, target))
            outer = 1;
        else
            inner++;
    }
    return inner + outer == 2;
}

/* Steps to the next entry that leads to an instruction. Fails where the table cannot go on. */
static bool next_case(struct entries *entries, uint64_t *target, struct pgo_draft **holder) {
    while (next_entry(entries, target)) {
        *holder = pgo_draft_at(entries->drafts, *target);
        if (*holder && !is_at_end(entries, *target))
            return (*holder)->marks[*target - (*holder)->function->start] & PGO_MARK_INSTRUCTION;
    }
    return false;
}

static void read_table(struct pgo_drafts *drafts, struct pgo_draft *draft, struct pgo_jump_table *table,
                       const struct pgo_table_start *next) {
    struct entries entries = entries_of(drafts, draft, *table);
    struct pgo_draft *holder;
    for (uint64_t target; next_case(&entries, &target, &holder);) {
        if (next && entries.place > next->vaddr) {
            PGO_PUSH(draft->body->table_neighbours, next->function);
            break;
        }
        uint8_t *mark = &holder->marks[target - holder->function->start];
        if (holder == draft) {
            *mark |= PGO_MARK_IN_DATA | PGO_MARK_IN_TABLE;
            PGO_PUSH(table->targets, target);
        } else {
            *mark |= PGO_MARK_ENTRY;
            draft->spans_fragments = true;
        }
    }
    pgo_addresses_settle(&table->targets);
}

void pgo_draft_read_tables(struct pgo_drafts *drafts, struct pgo_draft *draft,
                           const pgo_table_starts *starts) {
    PGO_FOREACH (table, draft->tables) {
        uint32_t next = PGO_PARTITION_POINT(start, *starts, start->vaddr <= table->vaddr);
        read_table(drafts, draft, table, next < starts->len ? &starts->at[next] : NULL);
    }
}
