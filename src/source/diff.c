#include "source/diff.h"

#include "source/compare.h"
#include "source/trail.h"

struct pgo_source_diff {
    struct pgo_documents documents;
    GHashTable *renamed;
    GHashTable *trail_of;      /* by old document */
    struct pgo_trail *trails;  /* in the order of the old documents */
    uint32_t trail_count;      /* those that were asked for come first */
    pgo_document_list changed; /* the changed new documents, by the address of their tokens */
};

static struct pgo_error *trace_document(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct pgo_source_diff *diff = context;
    const struct pgo_document *old = diff->documents.sides[PGO_OLD].at[index];
    if (!old->is_unchanged)
        pgo_trail_init(&diff->trails[index], old);
    return NULL;
}

static int compare_token_addresses(const void *left, const void *right) {
    const struct pgo_document *const *a = left, *const *b = right;
    return PGO_COMPARE((uintptr_t)(*a)->tokens.at, (uintptr_t)(*b)->tokens.at);
}

struct pgo_error *pgo_source_diff_create(struct pgo_names *names, const char *old_tree, const char *new_tree,
                                         pgo_name_list files, const struct pgo_parallel *parallel,
                                         struct pgo_source_diff **ret) {
    PGO_OWNED(pgo_source_diff) *diff = g_new0(struct pgo_source_diff, 1);
    diff->renamed = g_hash_table_new(NULL, NULL);
    diff->trail_of = g_hash_table_new(NULL, NULL);
    struct pgo_documents *documents = &diff->documents;
    PGO_TRY(pgo_documents_init(documents, names, old_tree, new_tree, files));
    diff->trail_count = documents->sides[PGO_OLD].len;
    diff->trails = g_new0(struct pgo_trail, diff->trail_count);
    for (uint32_t i = 0; i < diff->trail_count; i++)
        g_hash_table_insert(diff->trail_of, documents->sides[PGO_OLD].at[i], &diff->trails[i]);

    PGO_TRY(pgo_compare_documents(documents, parallel, diff->renamed));
    PGO_TRY(pgo_parallel_for(parallel, NULL, diff->trail_count, trace_document, diff));
    PGO_FOREACH (document, documents->sides[PGO_NEW])
        if (!(*document)->is_unchanged)
            PGO_PUSH(diff->changed, *document);
    PGO_SORT(diff->changed, compare_token_addresses);
    *ret = g_steal_pointer(&diff);
    return NULL;
}

void pgo_source_diff_destroy(struct pgo_source_diff *diff) {
    if (!diff)
        return;
    for (uint32_t i = 0; i < diff->trail_count; i++)
        pgo_trail_deinit(&diff->trails[i]);
    g_free(diff->trails);
    g_hash_table_unref(diff->trail_of);
    g_hash_table_unref(diff->renamed);
    PGO_FREE(diff->changed);
    pgo_documents_deinit(&diff->documents);
    g_free(diff);
}

static struct pgo_spot spot_of(const struct pgo_source_diff *diff, const struct pgo_token *new) {
    uint32_t after =
        PGO_PARTITION_POINT(document, diff->changed, (uintptr_t)(*document)->tokens.at <= (uintptr_t)new);
    const struct pgo_document *home = diff->changed.at[after - 1];
    return (struct pgo_spot){home->path, pgo_numbered_line(&home->numbering, new->line),
                             pgo_token_column(&home->tokens, new)};
}

enum pgo_source_fate pgo_source_follow(const struct pgo_source_diff *diff, struct pgo_spot old,
                                       struct pgo_spot *ret) {
    const struct pgo_document *document = g_hash_table_lookup(diff->documents.by_file[PGO_OLD], old.file);
    if (!document)
        return PGO_SOURCE_UNKNOWN;
    if (document->is_unchanged) {
        *ret = (struct pgo_spot){document->twin->path, old.line, old.column};
        return PGO_SOURCE_INTACT;
    }
    old.line = pgo_physical_line(&document->numbering, old.line);
    if (old.line == 0)
        return PGO_SOURCE_UNKNOWN;
    const struct pgo_token *new;
    enum pgo_source_fate fate =
        pgo_trail_follow(g_hash_table_lookup(diff->trail_of, document), old.line, old.column, &new);
    if (fate != PGO_SOURCE_GONE)
        *ret = spot_of(diff, new);
    return fate;
}

static const struct pgo_document *scanned_document(const struct pgo_source_diff *diff, enum pgo_side side,
                                                   const struct pgo_name *file) {
    struct pgo_document *document = g_hash_table_lookup(diff->documents.by_file[side], file);
    if (document)
        pgo_document_scan(document, diff->documents.names);
    return document;
}

static const struct pgo_source_function *function_at(const struct pgo_source_diff *diff, enum pgo_side side,
                                                     struct pgo_spot spot) {
    const struct pgo_document *document = scanned_document(diff, side, spot.file);
    spot.line = document ? pgo_physical_line(&document->numbering, spot.line) : 0;
    if (spot.line == 0)
        return NULL;
    const struct pgo_token *token = pgo_tokens_from(&document->tokens, spot.line, spot.column);
    if (token > document->tokens.at && token->line != spot.line && token[-1].line == spot.line)
        token--;
    uint32_t index = PGO_PARTITION_POINT(unit, document->functions, unit->definition.close < token);
    if (index == document->functions.len || document->functions.at[index].definition.first->line > spot.line)
        return NULL;
    return &document->functions.at[index].function;
}

const struct pgo_source_function *pgo_source_old_function_at(const struct pgo_source_diff *diff,
                                                             struct pgo_spot old) {
    return function_at(diff, PGO_OLD, old);
}

const struct pgo_source_function *pgo_source_new_function_at(const struct pgo_source_diff *diff,
                                                             struct pgo_spot new) {
    return function_at(diff, PGO_NEW, new);
}

const struct pgo_source_function *pgo_source_successor(const struct pgo_source_diff *diff,
                                                       const struct pgo_source_function *old) {
    const struct pgo_unit *unit = (const struct pgo_unit *)old;
    const struct pgo_document *document = unit->document;
    if (!document->is_unchanged)
        return unit->partner ? &unit->partner->function : NULL;
    struct pgo_spot same_place = {document->twin->path, old->declaration.line, old->declaration.column};
    return function_at(diff, PGO_NEW, same_place);
}

bool pgo_source_signatures_differ(const struct pgo_source_function *old,
                                  const struct pgo_source_function *new) {
    const struct pgo_unit *a = (const struct pgo_unit *)old, *b = (const struct pgo_unit *)new;
    const int before = pgo_count_parameters(&a->definition), after = pgo_count_parameters(&b->definition);
    return !a->document->tokens.is_rust && before >= 0 && after >= 0 &&
           (before != after || (a->definition.first->word == PGO_WORD_TEMPLATE) !=
                                   (b->definition.first->word == PGO_WORD_TEMPLATE));
}

const struct pgo_name *pgo_source_renamed(const struct pgo_source_diff *diff, const struct pgo_name *old) {
    return g_hash_table_lookup(diff->renamed, old);
}

bool pgo_source_old_line_has(const struct pgo_source_diff *diff, struct pgo_spot old,
                             const char *identifier) {
    const struct pgo_document *document = scanned_document(diff, PGO_OLD, old.file);
    old.line = document ? pgo_physical_line(&document->numbering, old.line) : 0;
    if (old.line == 0)
        return false;
    for (const struct pgo_token *token = pgo_tokens_from(&document->tokens, old.line, 0);
         token->line == old.line; token++) {
        struct pgo_text text = pgo_token_spelling(&document->tokens, token);
        if (pgo_text_skip(&text, identifier) && text.at == text.end)
            return true;
    }
    return false;
}
