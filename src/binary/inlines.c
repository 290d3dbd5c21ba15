#include "binary/inlines.h"

#include "binary/dwarf/ranges.h"
#include "profile/samples.h"

struct job {
    struct pgo_inline_reader *reader;
    const struct pgo_binary *binary;
    enum pgo_detail detail;
    struct pgo_arena *arena;
    struct pgo_listing *listing;
};

void pgo_inline_reader_deinit(struct pgo_inline_reader *reader) {
    g_clear_pointer(&reader->origins, g_hash_table_unref);
    PGO_FREE(reader->open);
}

/* Makes a scope with only the function's name, NULL if it has none, and its declaration. */
static struct pgo_error *describe(const struct job *job, const struct pgo_die *function,
                                  struct pgo_scope *ret) {
    const struct pgo_binary *binary = job->binary;
    struct pgo_declaration declared;
    PGO_TRY(pgo_die_declaration(function, &declared));
    *ret = (struct pgo_scope){
        .name = declared.name ? pgo_binary_profile_name(binary, declared.name, strlen(declared.name)) : NULL,
        .first_line = declared.line,
        .origin = function->offset,
    };
    if (job->detail >= PGO_DETAIL_FILES && declared.file_unit)
        ret->file = pgo_dwarf_source_file(binary->dwarf, binary->names, declared.file_unit, declared.file);
    return NULL;
}

static struct pgo_error *describe_callee(const struct job *job, const struct pgo_die *call,
                                         struct pgo_scope *ret) {
    const struct pgo_die_place place = pgo_die_reference(call, PGO_FIELD_ABSTRACT_ORIGIN);
    if (!place.unit)
        return describe(job, call, ret);
    void *key = GSIZE_TO_POINTER((uintptr_t)place.unit->list->sections[PGO_DEBUG_INFO].at + place.offset);
    const struct pgo_scope *known = g_hash_table_lookup(job->reader->origins, key);
    if (known) {
        *ret = *known;
        return NULL;
    }
    struct pgo_die origin;
    PGO_TRY(pgo_die_read(place.unit, place.offset, &origin));
    PGO_TRY(describe(job, &origin, ret));
    g_hash_table_insert(job->reader->origins, key, pgo_arena_copy(job->arena, ret, sizeof *ret));
    return NULL;
}

/* NULL for a function without a name: a profile has no place for its code. */
static const struct pgo_scope *add_scope(const struct job *job, struct pgo_scope scope) {
    if (!scope.name)
        return NULL;
    scope.id = job->listing->scope_count++;
    struct pgo_scope *added = pgo_arena_copy(job->arena, &scope, sizeof scope);
    if (job->detail >= PGO_DETAIL_SCOPES)
        PGO_PUSH_IN(job->arena, job->listing->scopes, added);
    return added;
}

static void add_edge(const struct job *job, const struct pgo_scope *scope, uint64_t vaddr, bool is_entry) {
    const struct pgo_extent *extent = job->listing->extent;
    if (job->detail >= PGO_DETAIL_SCOPES && scope && extent->start <= vaddr && vaddr < extent->end)
        PGO_PUSH_IN(job->arena, job->listing->scope_edges,
                    (struct pgo_scope_edge){scope, vaddr - extent->start, is_entry});
}

static void cover(const struct pgo_listing *listing, uint64_t start, uint64_t end,
                  const struct pgo_scope *scope) {
    for (uint32_t i = pgo_listing_seek(listing, start);
         i < listing->instructions.len && listing->extent->start + listing->instructions.at[i].offset < end;
         i++)
        listing->instructions.at[i].scope = scope;
}

struct coverage {
    const struct job *job;
    const struct pgo_scope *scope;
    uint64_t base; /* the start of its first range */
};

static void add_range(void *context, uint64_t start, uint64_t end) {
    struct coverage *coverage = context;
    coverage->base = coverage->base ?: start;
    cover(coverage->job->listing, start, end, coverage->scope);
    add_edge(coverage->job, coverage->scope, start, false);
    add_edge(coverage->job, coverage->scope, end, false);
}

/* Callers come before their callees, so each instruction is left with its innermost scope. */
static struct pgo_error *read_call(const struct job *job, const struct pgo_die *call,
                                   const struct pgo_scope **scope) {
    struct pgo_scope callee;
    PGO_TRY(describe_callee(job, call, &callee));
    callee.caller = *scope;
    callee.call_file = pgo_die_number(call, PGO_FIELD_CALL_FILE);
    callee.call_line = pgo_die_number(call, PGO_FIELD_CALL_LINE);
    callee.call_column = pgo_die_number(call, PGO_FIELD_CALL_COLUMN);
    callee.call_discriminator = pgo_die_number(call, PGO_FIELD_DISCRIMINATOR);
    *scope = callee.caller ? add_scope(job, callee) : NULL;

    struct coverage coverage = {job, *scope, 0};
    PGO_TRY(pgo_die_ranges(call, add_range, &coverage));
    const struct pgo_value entry = pgo_die_value(call, PGO_FIELD_ENTRY_PC);
    uint64_t vaddr;
    if (pgo_cu_address(call->unit, entry, &vaddr))
        add_edge(job, *scope, vaddr, true);
    else if (entry.meaning == PGO_MEANS_NUMBER)
        add_edge(job, *scope, coverage.base + entry.number, true);
    return NULL;
}

static struct pgo_error *enter(const struct job *job, const struct pgo_die_walk *walk) {
    __auto_type stack = &job->reader->open;
    while (stack->at[stack->len - 1].depth >= walk->closed_depth)
        stack->len--;
    if (stack->len >= PGO_MAX_INLINE_DEPTH)
        return pgo_error_advise(pgo_error_create("%s: the scopes of %s nest more than %d deep",
                                                 job->binary->elf.file.path,
                                                 job->listing->extent->function->text, PGO_MAX_INLINE_DEPTH),
                                "build that function with less inlining");
    struct pgo_open_scope entered = stack->at[stack->len - 1];
    entered.depth = walk->depth;
    entered.is_nested_function |= walk->die.abbreviation->kind != PGO_DIE_INLINED_CALL;
    if (!entered.is_nested_function)
        PGO_TRY(read_call(job, &walk->die, &entered.scope));
    PGO_PUSH(*stack, entered);
    return NULL;
}

struct pgo_error *pgo_inlines_read(struct pgo_inline_reader *reader, const struct pgo_code *code,
                                   struct pgo_arena *arena, struct pgo_listing *listing) {
    if (!reader->origins)
        reader->origins = g_hash_table_new(NULL, NULL);
    const struct job job = {reader, code->binary, code->detail, arena, listing};
    const struct pgo_extent *extent = listing->extent;
    struct pgo_die_walk walk;
    PGO_TRY(
        pgo_die_walk_init(&walk, pgo_dwarf_unit(code->binary->dwarf, extent->die.unit), extent->die.offset));
    struct pgo_scope function;
    PGO_TRY(describe(&job, &walk.die, &function));
    reader->open.len = 0;
    PGO_PUSH(reader->open, (struct pgo_open_scope){.scope = add_scope(&job, function)});
    cover(listing, extent->start, extent->end, reader->open.at[0].scope);
    while (pgo_die_walk_next(&walk, PGO_DIE_INLINED_CALL | PGO_DIE_DEFINITION | PGO_DIE_DECLARATION))
        PGO_TRY(enter(&job, &walk));
    return walk.error;
}
