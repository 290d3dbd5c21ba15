/* The hottest instruction of a line says too much when it was hoisted or made unconditional, and too little
 * when the line was duplicated. A statement's mark suffers from neither: it stays where the statement was,
 * and is copied with its block. So marks count where there are any, and their copies add up. */
#include "gen/gcc_lines.h"

#include "base/saturate.h"

#define NONE UINT32_MAX

/* How many instructions or marks a search for context may look at. */
enum { HORIZON = 64 };

struct body {
    const struct pgo_listing *listing;
    const uint64_t *counts;
    uint32_t *predecessors;     /* by instruction: one that leads to it, or NONE */
    uint32_t *first_statements; /* by instruction, and one more */
};

/* What one mark or instruction says. */
struct witness {
    struct pgo_gcc_line line;
    uint32_t column;
    bool is_mark, adds_up;
};

typedef PGO_VECTOR(struct witness) witnesses;

static bool falls_through(const struct pgo_instruction *instruction) {
    return instruction->flow != PGO_FLOW_JUMP && instruction->flow != PGO_FLOW_INDIRECT_JUMP &&
           instruction->flow != PGO_FLOW_RETURN;
}

static bool is_straight(const struct pgo_instruction *instruction) {
    return instruction->flow == PGO_FLOW_NONE || instruction->flow == PGO_FLOW_CALL;
}

/* Of several ways into an instruction, that from the hottest one. */
static void offer_predecessor(struct body *body, uint32_t from, uint32_t to) {
    if (body->predecessors[to] == NONE || body->counts[from] > body->counts[body->predecessors[to]])
        body->predecessors[to] = from;
}

static void link_instructions(struct body *body) {
    const struct pgo_listing *listing = body->listing;
    memset(body->predecessors, 0xff, listing->instructions.len * sizeof *body->predecessors);
    uint32_t statement = 0;
    for (uint32_t i = 0; i < listing->instructions.len; i++) {
        const struct pgo_instruction *instruction = &listing->instructions.at[i];
        uint64_t vaddr;
        uint32_t target;
        if (i + 1 < listing->instructions.len && falls_through(instruction))
            offer_predecessor(body, i, i + 1);
        if (instruction->flow != PGO_FLOW_CALL && pgo_instruction_target(listing, instruction, &vaddr) &&
            pgo_listing_find(listing, vaddr, &target))
            offer_predecessor(body, i, target);
        body->first_statements[i] = statement;
        while (statement < listing->statements.len && listing->statements.at[statement].instruction == i)
            statement++;
    }
    body->first_statements[listing->instructions.len] = statement;
}

/* All statements of a macro have one line and column. Only the first is a new pass through that place. */
static bool continues_a_macro(const struct body *body, uint32_t index) {
    const struct pgo_statement *statements = body->listing->statements.at, *own = &statements[index];
    uint32_t instruction = own->instruction;
    for (unsigned steps = 0; steps < HORIZON; steps++) {
        if (index == body->first_statements[instruction]) {
            instruction = body->predecessors[instruction];
            if (instruction == NONE)
                return false;
            index = body->first_statements[instruction + 1];
        } else if (statements[--index].scope == own->scope) {
            return statements[index].line == own->line && statements[index].column == own->column;
        }
    }
    return false;
}

static bool is_code_of(const struct pgo_instruction *instruction, const struct pgo_statement *statement) {
    uint32_t line = instruction->line;
    for (const struct pgo_scope *scope = instruction->scope; scope;
         line = scope->call_line, scope = scope->caller)
        if (scope == statement->scope)
            return line == statement->line || statement->line == scope->first_line;
    return false;
}

static bool has_code_ahead(const struct body *body, const struct pgo_statement *statement) {
    uint32_t end = MIN(body->listing->instructions.len, statement->instruction + HORIZON);
    for (uint32_t i = statement->instruction; i < end; i++) {
        if (is_code_of(&body->listing->instructions.at[i], statement))
            return true;
        if (!is_straight(&body->listing->instructions.at[i]))
            break;
    }
    return false;
}

/* The marks at the end of a block have the address of the next, where other paths may join. They are those
 * before the first whose code follows. */
static void hear_marks(const struct body *body, uint32_t instruction, unsigned release, witnesses *heard) {
    uint64_t count = body->counts[instruction];
    bool is_join = instruction > 0 && is_straight(&body->listing->instructions.at[instruction - 1]) &&
                   body->counts[instruction - 1] < count;
    uint32_t end = body->first_statements[instruction + 1];
    for (uint32_t i = body->first_statements[instruction]; i < end; i++) {
        const struct pgo_statement *mark = &body->listing->statements.at[i];
        is_join = is_join && !has_code_ahead(body, mark);
        uint64_t passes = pgo_saturating_multiply(is_join ? body->counts[instruction - 1] : count,
                                                  pgo_gcc_multiplicity(release, mark->discriminator));
        struct pgo_location location =
            pgo_gcc_location(release, mark->scope, mark->line, mark->discriminator);
        PGO_PUSH(*heard,
                 (struct witness){
                     {mark->scope, location, passes}, mark->column, true, !continues_a_macro(body, i)});
    }
}

static void hear_instruction(const struct body *body, uint32_t index, unsigned release, witnesses *heard) {
    const struct pgo_instruction *at = &body->listing->instructions.at[index];
    /* Padding, and code that GCC made up, has the line of whatever came before it, even in another function.
     */
    if (!at->scope || at->line < at->scope->first_line)
        return;
    uint64_t passes =
        pgo_saturating_multiply(body->counts[index], pgo_gcc_multiplicity(release, at->discriminator));
    PGO_PUSH(
        *heard,
        (struct witness){
            .line = {at->scope, pgo_gcc_location(release, at->scope, at->line, at->discriminator), passes}});
}

static int compare_places(const struct pgo_gcc_line *a, const struct pgo_gcc_line *b) {
    return PGO_COMPARE(a->scope->id, b->scope->id) ?: pgo_location_compare(a->location, b->location);
}

static int by_place_then_marks_first(const void *left, const void *right) {
    const struct witness *a = left, *b = right;
    return compare_places(&a->line, &b->line) ?: PGO_COMPARE(b->is_mark, a->is_mark) ?: PGO_COMPARE(a->column, b->column);
}

/* A place counts as often as its hottest statement. */
static pgo_gcc_lines weigh(witnesses heard) {
    pgo_gcc_lines lines = {0};
    bool has_marks = false;
    uint64_t sum = 0;
    PGO_FOREACH (witness, heard) {
        if (lines.len == 0 || compare_places(&witness->line, &witness[-1].line)) {
            PGO_PUSH(lines, witness->line);
            has_marks = witness->is_mark;
            sum = 0;
        } else if (witness->column != witness[-1].column) {
            sum = 0;
        }
        if (witness->adds_up)
            pgo_accumulate(&sum, witness->line.count);
        uint64_t *count = &lines.at[lines.len - 1].count;
        if (witness->is_mark == has_marks)
            *count = MAX(*count, MAX(sum, witness->line.count));
    }
    return lines;
}

pgo_gcc_lines pgo_gcc_count_lines(const struct pgo_listing *listing, const uint64_t *counts,
                                  unsigned release) {
    g_autofree uint32_t *predecessors = g_new(uint32_t, listing->instructions.len);
    g_autofree uint32_t *first_statements = g_new(uint32_t, listing->instructions.len + 1);
    struct body body = {listing, counts, predecessors, first_statements};
    link_instructions(&body);
    PGO_LOCAL(witnesses, heard);
    for (uint32_t i = 0; i < listing->instructions.len; i++) {

        hear_marks(&body, i, release, &heard);
        hear_instruction(&body, i, release, &heard);
    }
    PGO_SORT(heard, by_place_then_marks_first);
    return weigh(heard);
}
