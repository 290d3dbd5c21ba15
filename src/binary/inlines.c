#include "binary/inlines.h"

#include "binary/dwarf/ranges.h"
#include "profile/samples.h"

/* Those that get the scopes without code. GCC, which alone needs them, makes a hot and a cold one. */
enum { MAX_WHOLE_PARTS = 4 };

/* Each part that has code of a call gets its own scope for it. */
struct pgo_open_call {
    struct pgo_scope model; /* without a name if a profile has no place for its code */
    unsigned depth;         /* of its entry */
    uint32_t serial;
    bool is_nested_function; /* or lies in one, whose code is not this function's */
    uint32_t last_part;
    const struct pgo_scope *last; /* its scope in that part, or NULL */
};

struct job {
    struct pgo_inline_reader *reader;
    const struct pgo_binary *binary;
    enum pgo_detail detail;
    struct pgo_arena *arena;
    struct pgo_function_parts parts;
    GHashTable *scopes; /* by call and part; NULL if there is only one part */
    uint32_t calls;
    uint64_t base; /* the start of the first range of the last call */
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

/* The scope of the open call at `level`, which is made on first use. */
static const struct pgo_scope *scope_in(const struct job *job, uint32_t level, uint32_t part) {
    struct pgo_open_call *call = &job->reader->open.at[level];
    if (!call->model.name || (call->last && call->last_part == part))
        return call->last;
    void *key = GSIZE_TO_POINTER((size_t)call->serial * job->parts.len + part);
    struct pgo_scope *scope = job->scopes ? g_hash_table_lookup(job->scopes, key) : NULL;
    if (!scope) {
        struct pgo_listing *listing = job->parts.at[part];
        scope = pgo_arena_copy(job->arena, &call->model, sizeof *scope);
        scope->caller = level ? scope_in(job, level - 1, part) : NULL;
        scope->id = listing->scope_count++;
        if (job->detail >= PGO_DETAIL_SCOPES)
            PGO_PUSH_IN(job->arena, listing->scopes, scope);
        if (job->scopes)
            g_hash_table_insert(job->scopes, key, scope);
    }
    call->last_part = part;
    return call->last = scope;
}

static const struct pgo_scope *innermost_in(const struct job *job, uint32_t part) {
    return scope_in(job, job->reader->open.len - 1, part);
}

static uint32_t first_part_after(const struct job *job, uint64_t vaddr) {
    return PGO_PARTITION_POINT(part, job->parts, (*part)->extent->end <= vaddr);
}

static void add_edge(const struct job *job, uint64_t vaddr, bool is_entry) {
    const uint32_t part = job->detail >= PGO_DETAIL_SCOPES ? first_part_after(job, vaddr) : job->parts.len;
    struct pgo_listing *listing = part < job->parts.len ? job->parts.at[part] : NULL;
    const struct pgo_scope *scope =
        listing && listing->extent->start <= vaddr ? innermost_in(job, part) : NULL;
    if (scope)
        PGO_PUSH_IN(job->arena, listing->scope_edges,
                    (struct pgo_scope_edge){scope, vaddr - listing->extent->start, is_entry});
}

static void cover(const struct job *job, uint64_t start, uint64_t end) {
    for (uint32_t part = first_part_after(job, start);
         part < job->parts.len && job->parts.at[part]->extent->start < end; part++) {
        const struct pgo_listing *listing = job->parts.at[part];
        const struct pgo_scope *scope = innermost_in(job, part);
        for (uint32_t i = pgo_listing_seek(listing, start), past = pgo_listing_seek(listing, end); i < past;
             i++)
            listing->instructions.at[i].scope = scope;
    }
}

static void add_range(void *context, uint64_t start, uint64_t end) {
    struct job *job = context;
    job->base = job->base ?: start;
    cover(job, start, end);
    add_edge(job, start, false);
    add_edge(job, end, false);
}

/* Callers come before their callees, so each instruction is left with its innermost scope. */
static struct pgo_error *read_call(struct job *job, const struct pgo_die *call, struct pgo_scope *model) {
    const bool has_caller = model->name;
    PGO_TRY(describe_callee(job, call, model));
    model->name = has_caller ? model->name : NULL;
    model->call_file = pgo_die_number(call, PGO_FIELD_CALL_FILE);
    model->call_line = pgo_die_number(call, PGO_FIELD_CALL_LINE);
    model->call_column = pgo_die_number(call, PGO_FIELD_CALL_COLUMN);
    model->call_discriminator = pgo_die_number(call, PGO_FIELD_DISCRIMINATOR);
    for (uint32_t part = 0;
         job->detail >= PGO_DETAIL_SCOPES && part < MIN(job->parts.len, (uint32_t)MAX_WHOLE_PARTS); part++)
        innermost_in(job, part);

    job->base = 0;
    PGO_TRY(pgo_die_ranges(call, add_range, job));
    const struct pgo_value entry = pgo_die_value(call, PGO_FIELD_ENTRY_PC);
    uint64_t vaddr;
    if (pgo_cu_address(call->unit, entry, &vaddr))
        add_edge(job, vaddr, true);
    else if (entry.meaning == PGO_MEANS_NUMBER)
        add_edge(job, job->base + entry.number, true);
    return NULL;
}

static struct pgo_error *enter(struct job *job, const struct pgo_die_walk *walk) {
    __auto_type stack = &job->reader->open;
    while (stack->at[stack->len - 1].depth >= walk->closed_depth)
        stack->len--;
    if (stack->len >= PGO_MAX_INLINE_DEPTH)
        return pgo_error_advise(
            pgo_error_create("%s: the scopes of %s nest more than %d deep", job->binary->elf.file.path,
                             job->parts.at[0]->extent->function->text, PGO_MAX_INLINE_DEPTH),
            "build that function with less inlining");
    const struct pgo_open_call *caller = &stack->at[stack->len - 1];
    const struct pgo_open_call call = {.model.name = caller->model.name,
                                       .depth = walk->depth,
                                       .serial = ++job->calls,
                                       .is_nested_function =
                                           caller->is_nested_function ||
                                           walk->die.abbreviation->kind != PGO_DIE_INLINED_CALL};
    PGO_PUSH(*stack, call);
    return call.is_nested_function ? NULL : read_call(job, &walk->die, &stack->at[stack->len - 1].model);
}

struct pgo_error *pgo_inlines_read(struct pgo_inline_reader *reader, const struct pgo_code *code,
                                   struct pgo_arena *arena, struct pgo_function_parts parts) {
    if (!reader->origins)
        reader->origins = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) scopes = parts.len > 1 ? g_hash_table_new(NULL, NULL) : NULL;
    struct job job = {reader, code->binary, code->detail, arena, parts, .scopes = scopes};
    const struct pgo_die_ref function = parts.at[0]->extent->die;
    struct pgo_die_walk walk;
    PGO_TRY(pgo_die_walk_init(&walk, pgo_dwarf_unit(code->binary->dwarf, function.unit), function.offset));
    reader->open.len = 0;
    PGO_PUSH(reader->open, (struct pgo_open_call){0});
    PGO_TRY(describe(&job, &walk.die, &reader->open.at[0].model));
    cover(&job, 0, UINT64_MAX);
    while (pgo_die_walk_next(&walk, PGO_DIE_INLINED_CALL | PGO_DIE_DEFINITION | PGO_DIE_DECLARATION))
        PGO_TRY(enter(&job, &walk));
    return walk.error;
}
