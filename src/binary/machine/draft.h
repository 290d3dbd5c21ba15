/* A body in the making, and the steps that make it, in their order.
 *
 * Where blocks start depends on other functions too. So all are swept first, then they mark each other, and
 * only then is each cut into blocks. */
#pragma once

#include "binary/machine/pointers.h"
#include "isa/x86.h"

/* What is known of a byte. */
enum {
    PGO_MARK_INSTRUCTION = 1 << 0,
    PGO_MARK_POP = 1 << 1,
    PGO_MARK_TARGET = 1 << 2,
    PGO_MARK_ENTRY = 1 << 3,
    PGO_MARK_LANDING_PAD = 1 << 4,
    PGO_MARK_IN_DATA = 1 << 5,  /* data holds its address */
    PGO_MARK_IN_TABLE = 1 << 6, /* and that data is a jump table */
    PGO_MARKS_OF_A_LABEL = PGO_MARK_TARGET | PGO_MARK_ENTRY | PGO_MARK_LANDING_PAD | PGO_MARK_IN_DATA,
};

struct pgo_jump_table {
    uint64_t vaddr;
    bool is_relative;      /* entries are 32-bit distances from `vaddr`, not addresses */
    pgo_addresses targets; /* those in the function, sorted */
};

struct pgo_table_jump {
    uint32_t instruction, table; /* indices */
};

struct pgo_draft {
    const struct pgo_machine_function *function;
    struct pgo_machine_body *body;
    uint8_t *marks;           /* for each byte */
    pgo_addresses references; /* what it calls, jumps to or addresses outside itself */
    PGO_VECTOR(struct pgo_jump_table) tables;
    PGO_VECTOR(struct pgo_table_jump) table_jumps;
    struct pgo_x86_effect *effects; /* a cache, for each instruction; a `scale` of 0 means not yet */
    uint32_t steps_back;            /* in search of what indirect jumps are */
    bool is_abandoned;              /* it gets no blocks */
    bool spans_fragments;           /* a jump table or an exception leads to another part of its function */
    bool takes_own_address;
};

/* What the steps share. Threads only read it. */
struct pgo_drafts {
    struct pgo_machine_program *program;
    struct pgo_pointers pointers;
    struct pgo_draft *at; /* for each function; the `body` is NULL unless it is chosen */
};

static inline void pgo_draft_obstruct(struct pgo_draft *draft, const char *obstacle) {
    draft->body->obstacle = draft->body->obstacle ?: obstacle;
}

static inline void pgo_draft_abandon(struct pgo_draft *draft, const char *obstacle) {
    pgo_draft_obstruct(draft, obstacle);
    draft->is_abandoned = true;
}

/* The draft that holds `vaddr`; NULL if that function is not chosen, or abandoned. */
static inline struct pgo_draft *pgo_draft_at(const struct pgo_drafts *drafts, uint64_t vaddr) {
    const struct pgo_machine_function *function = pgo_machine_function_at(drafts->program, vaddr);
    struct pgo_draft *draft = function ? &drafts->at[pgo_machine_index(drafts->program, function)] : NULL;
    return draft && draft->body && !draft->is_abandoned && vaddr - function->start < function->size ? draft
                                                                                                    : NULL;
}

/* sweep.c: decodes the function. Its indirect jumps are as yet unknown ones. */
void pgo_draft_sweep(const struct pgo_drafts *drafts, struct pgo_draft *draft);

struct pgo_table_start {
    uint64_t vaddr;
    uint32_t function; /* an index */
};

typedef PGO_VECTOR(struct pgo_table_start) pgo_table_starts;

/* sweep.c: for a function that is not chosen. Appends where it enters the middle of a chosen one, and the
 * addresses that may be its jump tables. */
void pgo_drafts_skim(const struct pgo_drafts *drafts, const struct pgo_machine_function *function,
                     pgo_addresses *entries, pgo_table_starts *tables);

/* jumps.c: finds the function's jump tables, and takes a first guess at each indirect jump. */
void pgo_draft_guess_jumps(const struct pgo_drafts *drafts, struct pgo_draft *draft);

/* tables.c: whether `table` could be a jump table of the function. */
bool pgo_draft_is_table(const struct pgo_drafts *drafts, const struct pgo_draft *draft,
                        struct pgo_jump_table table);

/* tables.c: reads the function's tables, each up to the next of the sorted `starts`, and marks their targets.
 */
void pgo_draft_read_tables(struct pgo_drafts *drafts, struct pgo_draft *draft,
                           const pgo_table_starts *starts);

/* jumps.c: once there are blocks, settles what each indirect jump is. */
void pgo_draft_settle_jumps(const struct pgo_drafts *drafts, struct pgo_draft *draft);

/* graph.c: makes the blocks and edges. */
void pgo_draft_finish(const struct pgo_drafts *drafts, struct pgo_draft *draft);
