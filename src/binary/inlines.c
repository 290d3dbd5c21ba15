#include "binary/inlines.h"

#include "binary/die_walk.h"
#include "profile/samples.h"

#include <dwarf.h>

enum { AT_GNU_DISCRIMINATOR = 0x2136 /* newer than the dwarf.h of elfutils 0.188 */ };

struct job {
    struct pgo_inline_reader *reader;
    const struct pgo_binary *binary;
    enum pgo_detail detail;
    struct pgo_arena *arena;
    struct pgo_listing *listing;
};

/* The attributes of an inlined call, gathered in one pass. */
struct call {
    Dwarf_Attribute origin;
    Dwarf_Addr entry;
    Dwarf_Word file, line, column, discriminator;
};

void pgo_inline_reader_deinit(struct pgo_inline_reader *reader) {
    g_clear_pointer(&reader->origins, g_hash_table_unref);
    PGO_FREE(reader->open);
}

static int gather(Dwarf_Attribute *attribute, void *context) {
    struct call *call = context;
    if (attribute->code == DW_AT_abstract_origin)
        call->origin = *attribute;
    else if (attribute->code == DW_AT_entry_pc)
        dwarf_formaddr(attribute, &call->entry);
    else if (attribute->code == DW_AT_call_line)
        dwarf_formudata(attribute, &call->line);
    else if (attribute->code == DW_AT_call_file)
        dwarf_formudata(attribute, &call->file);
    else if (attribute->code == DW_AT_call_column)
        dwarf_formudata(attribute, &call->column);
    else if (attribute->code == AT_GNU_DISCRIMINATOR)
        dwarf_formudata(attribute, &call->discriminator);
    return DWARF_CB_OK;
}

static const struct pgo_name *declaration_file(const struct pgo_binary *binary, Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    if (dwarf_formudata(pgo_die_attribute(function, DW_AT_decl_file, &attribute), &index) != 0)
        return NULL;
    return pgo_dwarf_source_file(binary->dwarf, binary->names, attribute.cu, index);
}

/* A scope with only the function's name, NULL if it has none, and its declaration. */
static struct pgo_scope describe(const struct job *job, Dwarf_Die *function) {
    const char *name = pgo_die_function_name(function);
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(pgo_die_attribute(function, DW_AT_decl_line, &attribute), &line);
    return (struct pgo_scope){
        .name = name ? pgo_binary_profile_name(job->binary, name, strlen(name)) : NULL,
        .first_line = line,
        .origin = dwarf_dieoffset(function),
        .file = job->detail >= PGO_DETAIL_FILES ? declaration_file(job->binary, function) : NULL,
    };
}

static struct pgo_scope describe_callee(const struct job *job, Dwarf_Die *die, struct call *call) {
    Dwarf_Die origin;
    if (!call->origin.cu || !pgo_die_follow(&call->origin, &origin))
        return describe(job, die);
    struct pgo_scope *known = g_hash_table_lookup(job->reader->origins, origin.addr);
    if (!known) {
        known = PGO_ARENA_NEW(job->arena, struct pgo_scope);
        *known = describe(job, &origin);
        g_hash_table_insert(job->reader->origins, origin.addr, known);
    }
    return *known;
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
};

static void add_range(void *context, uint64_t start, uint64_t end) {
    const struct coverage *coverage = context;
    cover(coverage->job->listing, start, end, coverage->scope);
    add_edge(coverage->job, coverage->scope, start, false);
    add_edge(coverage->job, coverage->scope, end, false);
}

/* Callers come before their callees, so each instruction is left with its innermost scope. */
static struct pgo_error *read_call(const struct job *job, Dwarf_Die *die, const struct pgo_scope **scope) {
    struct call call = {0};
    if (dwarf_getattrs(die, gather, &call, 0) != 1)
        return pgo_dwarf_error(job->binary->dwarf, die);
    struct pgo_scope callee = describe_callee(job, die, &call);
    callee.caller = *scope;
    callee.call_file = call.file;
    callee.call_line = call.line;
    callee.call_column = call.column;
    callee.call_discriminator = call.discriminator;
    *scope = callee.caller ? add_scope(job, callee) : NULL;

    PGO_TRY(pgo_dwarf_ranges(job->binary->dwarf, die, add_range, &(struct coverage){job, *scope}));
    add_edge(job, *scope, call.entry, true);
    return NULL;
}

static bool may_hold_calls(int tag) {
    return tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
           tag == DW_TAG_catch_block;
}

struct pgo_error *pgo_inlines_read(struct pgo_inline_reader *reader, const struct pgo_code *code,
                                   unsigned worker, struct pgo_arena *arena, struct pgo_listing *listing) {
    if (!reader->origins)
        reader->origins = g_hash_table_new(NULL, NULL);
    const struct pgo_binary *binary = code->binary;
    const struct job job = {reader, binary, code->detail, arena, listing};
    const struct pgo_extent *extent = listing->extent;
    struct pgo_die_walk walk = {0};
    PGO_TRY(pgo_dwarf_die(binary->dwarf, worker, extent->die, &walk.die));
    const struct pgo_scope *scope = add_scope(&job, describe(&job, &walk.die));
    cover(listing, extent->start, extent->end, scope);

    for (bool descend = true;;) {
        reader->open.len = walk.depth;
        PGO_PUSH(reader->open, scope);
        if (!pgo_die_walk_next(&walk, descend))
            return walk.failed ? pgo_dwarf_error(binary->dwarf, &walk.die) : NULL;
        if (walk.depth >= PGO_MAX_INLINE_DEPTH)
            return pgo_error_advise(pgo_error_create("%s: the scopes of %s nest more than %d deep",
                                                     binary->elf.file.path, extent->function->text,
                                                     PGO_MAX_INLINE_DEPTH),
                                    "build that function with less inlining");
        scope = reader->open.at[walk.depth - 1];
        int tag = dwarf_tag(&walk.die);
        if (tag == DW_TAG_inlined_subroutine)
            PGO_TRY(read_call(&job, &walk.die, &scope));
        descend = may_hold_calls(tag);
    }
}
