/* A mark takes no bytes, so the ranges of inlined copies do not say which copy it belongs to. It is given to
 * the one, of those that touch its address, in whose source it lies. */
#include "binary/statements.h"

#include "base/sort.h"
#include "binary/dwarf/line_header.h"
#include "binary/dwarf/line_program.h"

/* In rising order of likelihood, among copies of one function. */
enum presence { NOT_YET_ENTERED, TOUCHES, HOLDS_THE_INSTRUCTION, JUST_ENTERED };

struct candidate {
    const struct pgo_scope *scope;
    uint32_t presence; /* later entries count up from JUST_ENTERED */
};

struct worker {
    struct pgo_arena arena;
    PGO_VECTOR(struct candidate) candidates;
    PGO_VECTOR(uint32_t) last_lines; /* by scope: the last that has code */
};

struct job {
    struct pgo_code *code;
    PGO_VECTOR(struct pgo_listing *) listings; /* by unit */
    PGO_VECTOR(uint32_t) unit_starts;          /* indices into those, with the end */
    struct worker *workers;
};

/* The work on one unit. */
struct unit {
    struct pgo_code *code;
    struct worker *worker;
    uint32_t number;
    const struct pgo_cu *entries;
    GHashTable *paths;               /* by index */
    const struct pgo_extent *extent; /* of the last row, or NULL */
    uint64_t rows, empty_rows;       /* not counting those at the start of a function */
};

static const struct pgo_name *path_of(const struct unit *unit, uint32_t file) {
    const struct pgo_binary *binary = unit->code->binary;
    const struct pgo_name *path = g_hash_table_lookup(unit->paths, GUINT_TO_POINTER(file));
    if (!path) {
        path = pgo_dwarf_source_file(binary->dwarf, binary->names, unit->entries, file);
        g_hash_table_insert(unit->paths, GUINT_TO_POINTER(file), (void *)path);
    }
    return path;
}

static void collect(void *context, const struct pgo_line_span *row) {
    struct unit *unit = context;
    const struct pgo_binary *binary = unit->code->binary;
    if (!unit->extent || row->start < unit->extent->start || row->start >= unit->extent->end)
        unit->extent = pgo_binary_extent_at(binary, row->start);
    const struct pgo_extent *extent = unit->extent;
    if (!extent || extent->die.unit != unit->number)
        return;
    unit->rows += row->start != extent->start;
    unit->empty_rows += row->start != extent->start && row->start == row->end;
    struct pgo_listing *listing = pgo_code_listing(unit->code, extent);
    uint32_t instruction;
    if (!pgo_listing_find(listing, row->start, &instruction) ||
        !pgo_elf_code_at(&binary->elf, row->sequence_start))
        return;
    /* A function that the linker folded into this one still has a sequence here, later in the table. */
    if (listing->statements.len &&
        instruction < listing->statements.at[listing->statements.len - 1].instruction)
        return;
    PGO_PUSH_IN(
        &unit->worker->arena, listing->statements,
        (struct pgo_statement){NULL, instruction, row->file, row->line, row->column, row->discriminator});
}

static void note_line(const struct unit *unit, const struct pgo_scope *scope, uint32_t file, uint32_t line) {
    if (scope && line > unit->worker->last_lines.at[scope->id] && path_of(unit, file) == scope->file)
        unit->worker->last_lines.at[scope->id] = line;
}

static void find_last_lines(const struct unit *unit, const struct pgo_listing *listing) {
    unit->worker->last_lines.len = 0;
    PGO_FOREACH (scope, listing->scopes)
        PGO_PUSH(unit->worker->last_lines, (*scope)->first_line);
    PGO_FOREACH (scope, listing->scopes)
        note_line(unit, (*scope)->caller, (*scope)->call_file, (*scope)->call_line);
    PGO_FOREACH (instruction, listing->instructions)
        note_line(unit, instruction->scope, instruction->file, instruction->line);
}

static struct candidate *find_candidate(const struct worker *worker, const struct pgo_scope *scope) {
    PGO_FOREACH (candidate, worker->candidates)
        if (candidate->scope == scope)
            return candidate;
    return NULL;
}

static void add_with_callers(struct worker *worker, const struct pgo_scope *scope, enum presence presence) {
    for (; scope && !find_candidate(worker, scope); scope = scope->caller)
        PGO_PUSH(worker->candidates, (struct candidate){scope, presence});
}

static void list_candidates(struct worker *worker, const struct pgo_listing *listing, uint32_t index) {
    const struct pgo_instruction *instruction = &listing->instructions.at[index];
    worker->candidates.len = 0;
    add_with_callers(worker, instruction->scope, HOLDS_THE_INSTRUCTION);
    for (uint32_t i = PGO_PARTITION_POINT(edge, listing->scope_edges, edge->offset < instruction->offset);
         i < listing->scope_edges.len && listing->scope_edges.at[i].offset == instruction->offset; i++) {
        const struct pgo_scope_edge *edge = &listing->scope_edges.at[i];
        add_with_callers(worker, edge->scope, TOUCHES);
        if (edge->is_entry)
            find_candidate(worker, edge->scope)->presence = NOT_YET_ENTERED;
    }
}

/* Above 0 if `a` is the likelier home of `line`. A lambda's lines lie within those of its parent. */
static int compare_homes(const struct worker *worker, const struct candidate *a, const struct candidate *b,
                         uint32_t line) {
    bool enters_a = a->presence == NOT_YET_ENTERED && a->scope->first_line == line;
    bool enters_b = b->presence == NOT_YET_ENTERED && b->scope->first_line == line;
    if (enters_a || enters_b)
        return PGO_COMPARE(enters_a, enters_b) ?: PGO_COMPARE(b->scope->id, a->scope->id);
    int nearness = PGO_COMPARE(a->scope->first_line, b->scope->first_line);
    if (nearness)
        return PGO_COMPARE(line <= worker->last_lines.at[a->scope->id],
                           line <= worker->last_lines.at[b->scope->id])
                   ?: nearness;
    return PGO_COMPARE(a->presence, b->presence);
}

static const struct pgo_scope *find_home(const struct unit *unit, const struct pgo_statement *statement,
                                         uint32_t serial) {
    const struct pgo_name *file = path_of(unit, statement->file);
    struct candidate *best = NULL;
    PGO_FOREACH (candidate, unit->worker->candidates)
        if (candidate->scope->file == file && candidate->scope->first_line <= statement->line &&
            (!best || compare_homes(unit->worker, candidate, best, statement->line) > 0))
            best = candidate;
    if (best && best->presence == NOT_YET_ENTERED)
        best->presence = JUST_ENTERED + serial;
    return best ? best->scope : NULL;
}

static void find_homes(const struct unit *unit, struct pgo_listing *listing) {
    PGO_SORT_BY_KEY(edge, listing->scope_edges,
                    (uint64_t)edge->offset << 32 | edge->scope->id << 1 | edge->is_entry);
    find_last_lines(unit, listing);
    for (uint32_t i = 0; i < listing->statements.len; i++) {
        struct pgo_statement *statement = &listing->statements.at[i];
        if (i == 0 || statement[-1].instruction != statement->instruction)
            list_candidates(unit->worker, listing, statement->instruction);
        statement->scope = find_home(unit, statement, i);
    }
    PGO_FILTER(statement, listing->statements, statement->scope);
}

/* With -g1, or without -gstatement-frontiers, is_stmt only says that the line changes. Such rows are hardly
 * ever empty, and most marks are. */
static bool has_marks(const struct unit *unit) {
    return unit->empty_rows > unit->rows / 5;
}

static struct pgo_error *read_unit(void *context, size_t index, unsigned worker) {
    const struct job *job = context;
    struct pgo_dwarf *dwarf = job->code->binary->dwarf;
    uint32_t first = job->unit_starts.at[index], end = job->unit_starts.at[index + 1];
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
    struct unit unit = {job->code, &job->workers[worker], job->listings.at[first]->extent->die.unit,
                        .paths = paths};
    unit.entries = pgo_dwarf_unit(dwarf, unit.number);
    PGO_TRY(pgo_line_program_list_statements(pgo_line_table_of(unit.entries), collect, &unit));
    for (uint32_t i = first; i < end; i++) {
        if (has_marks(&unit))
            find_homes(&unit, job->listings.at[i]);
        else
            job->listings.at[i]->statements.len = 0;
    }
    return NULL;
}

static int by_unit(const void *left, const void *right) {
    const struct pgo_listing *const *a = left, *const *b = right;
    return PGO_COMPARE((*a)->extent->die.unit, (*b)->extent->die.unit);
}

struct pgo_error *pgo_statements_read(struct pgo_code *code, const struct pgo_parallel *parallel) {
    unsigned worker_count = pgo_parallel_workers(parallel);
    g_autofree struct worker *workers = g_new0(struct worker, worker_count);
    struct job job = {.code = code, .workers = workers};
    for (uint32_t i = 0; i < code->binary->extents.len; i++)
        if (code->listings[i].scopes.len)
            PGO_PUSH(job.listings, &code->listings[i]);
    PGO_SORT(job.listings, by_unit);
    for (uint32_t i = 0; i <= job.listings.len; i++)
        if (i == 0 || i == job.listings.len || by_unit(&job.listings.at[i - 1], &job.listings.at[i]))
            PGO_PUSH(job.unit_starts, i);
    struct pgo_error *error =
        pgo_parallel_for(parallel, "reading statements", job.unit_starts.len - 1, read_unit, &job);
    for (struct worker *worker = workers; worker < workers + worker_count; worker++) {
        pgo_arena_adopt(&code->arena, &worker->arena);
        PGO_FREE(worker->candidates);
        PGO_FREE(worker->last_lines);
    }
    PGO_FREE(job.listings);
    PGO_FREE(job.unit_starts);
    return error;
}
