#include "binary/gcc_view.h"

#include "base/saturate.h"
#include "binary/dwarf/die.h"
#include "binary/statements.h"
#include "format/format.h"
#include "profile/structors.h"
#include "profile/tags.h"

/* The producer is like "GNU C++17 12.2.0 -O2", or with link-time optimisation "GNU GIMPLE 12.2.0". */
static unsigned release_of(const char *producer) {
    bool is_gcc = g_str_has_prefix(producer, "GNU ") && !g_str_has_prefix(producer, "GNU AS ");
    const char *version = is_gcc ? strchr(producer + strlen("GNU "), ' ') : NULL;
    return version ? MIN(g_ascii_strtoull(version + 1, NULL, 10), (uint64_t)PGO_GCC_MAX_RELEASE) : 0;
}

struct pgo_error *pgo_binary_gcc_release(const struct pgo_binary *binary, const uint64_t *weights,
                                         unsigned *ret) {
    uint64_t shares[PGO_GCC_MAX_RELEASE + 1] = {0};
    for (uint32_t i = 0; i < binary->extents.len; i++) {
        const struct pgo_extent *extent = &binary->extents.at[i];
        uint64_t weight = weights ? weights[i] : extent->end - extent->start;
        const char *producer = "";
        if (weight && extent->die.unit != PGO_NO_UNIT)
            producer = pgo_dwarf_unit(binary->dwarf, extent->die.unit)->producer;
        pgo_accumulate(&shares[release_of(producer)], weight);
    }
    *ret = 0;
    for (unsigned release = 1; release <= PGO_GCC_MAX_RELEASE; release++)
        *ret = shares[release] > shares[*ret] ? release : *ret;
    return NULL;
}

/* Names */

size_t pgo_gcc_origin_len(const char *symbol) {
    static const char *const suffixes[] = {".isra", ".constprop", ".part",
                                           ".cold", ".lto_priv",  ".localalias"};
    size_t len = strlen(symbol);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes);) {
        size_t end = len, suffix_len = strlen(suffixes[i]);
        while (end && g_ascii_isdigit(symbol[end - 1]))
            end--;
        end = end && end < len && symbol[end - 1] == '.' ? end - 1 : len;
        bool has_suffix = end > suffix_len && !memcmp(symbol + end - suffix_len, suffixes[i], suffix_len);
        len = has_suffix ? end - suffix_len : len;
        i = has_suffix ? 0 : i + 1;
    }
    return len;
}

/* Before the rewrite, GCC drops all from the first dot, even the suffix of a body that OpenMP outlined. */
static const struct pgo_name *spell(const struct pgo_gcc_view *view, struct pgo_names *names,
                                    const char *symbol) {
    size_t len = view->release >= PGO_GCC_REWRITE ? pgo_gcc_origin_len(symbol) : strcspn(symbol + 1, ".") + 1;
    return pgo_structor_respell(names, pgo_names_intern(names, symbol, len), PGO_UNIFIED_STRUCTOR,
                                PGO_BASE_STRUCTOR);
}

static int likeness(const char *symbol, const struct pgo_name *function) {
    size_t len = pgo_gcc_origin_len(symbol);
    return (len == function->len && !memcmp(symbol, function->text, len)) +
           (strstr(symbol, function->text) != NULL);
}

/* Of aliases, the one most like the name in the debug information, and then C2 before C1. NULL if it has
 * none. */
static const char *symbol_of(const struct pgo_elf *elf, const struct pgo_extent *extent) {
    const char *best = NULL;
    for (uint32_t i = pgo_elf_first_symbol(elf, extent->start);
         i < elf->symbols.len && elf->symbols.at[i].vaddr == extent->start; i++) {
        const char *name = elf->symbols.at[i].name;
        if (elf->symbols.at[i].is_function && *name &&
            (!best || (PGO_COMPARE(likeness(name, extent->function), likeness(best, extent->function))
                           ?: strcmp(name, best)) > 0))
            best = name;
    }
    return best;
}

/* An entry is known by its offset and, as offsets repeat between .dwo files, by its name. */
static void *origin_key(uint64_t offset, const struct pgo_name *name) {
    return GSIZE_TO_POINTER(offset ^ name->hash);
}

/* A local function of C++ has no linkage name in the debug information. Its inlined copies can still take the
 * symbol of its own body, if it has one. */
static struct pgo_error *share_symbol(struct pgo_gcc_view *view, const struct pgo_binary *binary,
                                      const struct pgo_extent *extent, const struct pgo_name *symbol) {
    struct pgo_die die;
    PGO_TRY(pgo_die_read(pgo_dwarf_unit(binary->dwarf, extent->die.unit), extent->die.offset, &die));
    const struct pgo_die_place origin = pgo_die_reference(&die, PGO_FIELD_ABSTRACT_ORIGIN);
    if (origin.unit)
        g_hash_table_insert(view->symbols, origin_key(origin.offset, extent->function), (void *)symbol);
    return NULL;
}

struct pgo_error *pgo_gcc_view_init(struct pgo_gcc_view *view, struct pgo_binary *binary, unsigned release) {
    *view = (struct pgo_gcc_view){release, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    PGO_FOREACH (extent, binary->extents) {
        const char *symbol = symbol_of(&binary->elf, extent);
        const struct pgo_name *name = spell(view, binary->names, symbol ?: extent->function->text);
        if (g_str_has_prefix(name->text, "_Z") && !g_str_has_prefix(extent->function->text, "_Z") &&
            extent->die.unit != PGO_NO_UNIT)
            PGO_TRY(share_symbol(view, binary, extent, name));
        if (symbol)
            extent->is_entry = !strstr(symbol, ".part.") && !strstr(symbol, ".cold");
        if (symbol && strstr(symbol, ".part."))
            g_hash_table_add(view->split, (void *)name);
        extent->function = name;
    }
    return NULL;
}

void pgo_gcc_view_deinit(struct pgo_gcc_view *view) {
    g_clear_pointer(&view->split, g_hash_table_unref);
    g_clear_pointer(&view->symbols, g_hash_table_unref);
}

/* Scopes */

static void rename_scopes(const struct pgo_gcc_view *view, struct pgo_names *names,
                          const struct pgo_listing *listing) {
    PGO_FOREACH (slot, listing->scopes) {
        struct pgo_scope *scope = *slot;
        void *key = origin_key(scope->origin, scope->name);
        const struct pgo_name *name =
            scope->caller ? g_hash_table_lookup(view->symbols, key) : listing->extent->function;
        if (!name)
            g_hash_table_insert(view->symbols, key, (void *)(name = spell(view, names, scope->name->text)));
        scope->name = name;
    }
}

/* GCC folds equal parts of different functions. The source of such a copy is not that of the code that ran.
 */
static bool is_borrowed_part(const struct pgo_scope *scope) {
    return scope->caller && scope->call_line == scope->first_line &&
           scope->call_line < scope->caller->first_line;
}

static const struct pgo_scope *whole_of(const struct pgo_scope *scope) {
    while (scope && pgo_gcc_is_part_of_caller(scope))
        scope = scope->caller;
    return scope && is_borrowed_part(scope) ? NULL : scope;
}

static void rejoin_parts(struct pgo_listing *listing) {
    PGO_FILTER(statement, listing->statements,
               !pgo_gcc_is_part_of_caller(statement->scope) ||
                   statement->line != statement->scope->first_line);
    PGO_FOREACH (statement, listing->statements)
        statement->scope = whole_of(statement->scope);
    PGO_FOREACH (instruction, listing->instructions)
        instruction->scope = whole_of(instruction->scope);
    PGO_FILTER(statement, listing->statements, statement->scope);
    PGO_FOREACH (scope, listing->scopes)
        while ((*scope)->caller && pgo_gcc_is_part_of_caller((*scope)->caller))
            (*scope)->caller = (*scope)->caller->caller;
}

struct pgo_error *pgo_gcc_view_apply(const struct pgo_gcc_view *view, struct pgo_code *code,
                                     const struct pgo_parallel *parallel) {
    PGO_TRY(pgo_statements_read(code, parallel));
    for (uint32_t i = 0; i < code->binary->extents.len; i++) {
        rename_scopes(view, code->binary->names, &code->listings[i]);
        rejoin_parts(&code->listings[i]);
    }
    return NULL;
}

/* Files */

/* The symbols that functions of several files have. The caller frees the set. */
static GHashTable *find_shared_symbols(const struct pgo_code *code) {
    GHashTable *shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < code->binary->extents.len; i++) {
        PGO_FOREACH (scope, code->listings[i].scopes) {
            const struct pgo_name *file = g_hash_table_lookup(files, (*scope)->name);
            if (!file)
                g_hash_table_insert(files, (void *)(*scope)->name, (void *)(*scope)->file);
            else if ((*scope)->file && !pgo_same_base_name(file, (*scope)->file))
                g_hash_table_add(shared, (void *)(*scope)->name);
        }
    }
    return shared;
}

void pgo_gcc_view_qualify(struct pgo_binary *binary, const struct pgo_code *code, pgo_tags tags) {
    g_autoptr(GHashTable) shared = find_shared_symbols(code);
    g_autoptr(GHashTable) qualified = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (tag, tags)
        if (pgo_tag_symbol(binary->names, tag) != tag->function)
            g_hash_table_add(qualified, (void *)pgo_tag_symbol(binary->names, tag));
    for (uint32_t i = 0; i < binary->extents.len; i++) {
        PGO_FOREACH (slot, code->listings[i].scopes) {
            struct pgo_scope *scope = *slot;
            const struct pgo_name *profiled_file =
                g_hash_table_contains(shared, scope->name) ? pgo_tags_find(tags, scope->name).file : NULL;
            if (g_hash_table_contains(qualified, scope->name) ||
                (profiled_file && scope->file && !pgo_same_base_name(profiled_file, scope->file)))
                scope->name = pgo_name_qualify(binary->names, scope->name, scope->file);
            if (!scope->caller)
                binary->extents.at[i].function = scope->name;
        }
    }
}
