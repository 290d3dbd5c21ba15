#include "source/compare.h"

#include "source/anchors.h"
#include "source/gaps.h"
#include "source/pairing.h"
#include "source/renames.h"

/* Losing this much weight from a function is reason to look for it in other files. */
enum { MIN_MISSING_WEIGHT = 8 };

struct comparison {
    struct pgo_documents *documents;
    const struct pgo_parallel *parallel;
    pgo_unit_list units[PGO_SIDES]; /* of the changed documents */
};

static void free_lists(pgo_unit_list (*lists)[PGO_SIDES]) {
    PGO_FREE((*lists)[PGO_OLD]);
    PGO_FREE((*lists)[PGO_NEW]);
}

static void comparison_deinit(struct comparison *comparison) {
    free_lists(&comparison->units);
}

static struct pgo_error *scan_document(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_documents *documents = context;
    const pgo_document_list *old = &documents->sides[PGO_OLD], *new = &documents->sides[PGO_NEW];
    struct pgo_document *document = index < old->len ? old->at[index] : new->at[index - old->len];
    if (!document->is_unchanged)
        pgo_document_scan(document, documents->names);
    return NULL;
}

static struct pgo_error *parse_unit(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const pgo_unit_list *units = context, *old = &units[PGO_OLD], *new = &units[PGO_NEW];
    struct pgo_unit *unit = index < old->len ? old->at[index] : new->at[index - old->len];
    if (!unit->is_unchanged)
        pgo_unit_parse(unit);
    return NULL;
}

/* Lists, pairs and parses the units. What an earlier call did is not done again. */
static struct pgo_error *survey(struct comparison *comparison) {
    const pgo_document_list *documents = comparison->documents->sides;
    pgo_unit_list *units = comparison->units;
    PGO_TRY(pgo_parallel_for(comparison->parallel, "Reading sources",
                             documents[PGO_OLD].len + documents[PGO_NEW].len, scan_document,
                             comparison->documents));
    for (enum pgo_side side = 0; side < PGO_SIDES; side++) {
        units[side].len = 0;
        PGO_FOREACH (document, documents[side]) {
            if ((*document)->is_unchanged)
                continue;
            PGO_PUSH(units[side], &(*document)->remainder);
            PGO_FOREACH (function, (*document)->functions)
                PGO_PUSH(units[side], function);
        }
    }
    pgo_pair_by_name(units);
    return pgo_parallel_for(comparison->parallel, NULL, units[PGO_OLD].len + units[PGO_NEW].len, parse_unit,
                            units);
}

static bool has_lost_code(const struct pgo_unit *old) {
    if (!old->partner)
        return true;
    if (old->is_unchanged || !pgo_unit_is_function(old))
        return false;
    PGO_GUARD(pgo_census_deinit) struct pgo_census census = {0};
    PGO_FOREACH (statement, old->partner->statements)
        pgo_census_add(&census, statement->hash, PGO_NEW);
    uint32_t weight = 0;
    PGO_FOREACH (statement, old->statements)
        if (statement->to_parent && !pgo_census_find(&census, statement->hash)->counts[PGO_NEW])
            weight += statement->weight;
    return weight >= MIN_MISSING_WEIGHT;
}

static bool is_code_missing(const struct comparison *comparison) {
    PGO_FOREACH (unit, comparison->units[PGO_OLD])
        if (has_lost_code(*unit))
            return true;
    return false;
}

static bool is_edited(const struct pgo_unit *unit) {
    return unit->partner && !unit->is_unchanged;
}

static struct pgo_error *anchor_pair(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct pgo_unit *old = ((pgo_unit_list *)context)->at[index];
    if (!is_edited(old))
        return NULL;
    const pgo_unit_list pair[] = {{&old, 1, 1}, {&old->partner, 1, 1}};
    if (pgo_link_equal(old->statements.at, old->partner->statements.at))
        return NULL;
    if (pgo_unit_is_function(old))
        pgo_apply_renames(pair, NULL, NULL);
    pgo_link(old->statements.at, old->partner->statements.at);
    pgo_anchor_code(pair, PGO_LOCAL_EVIDENCE);
    pgo_anchor_parents(old);
    pgo_anchor_headers(pair);
    pgo_anchor_siblings(pair);
    return NULL;
}

/* Appends the functions of `helpers`, which is keyed by their names' words, that the caller calls. */
static void add_callees(pgo_unit_list *list, const struct pgo_unit *caller, GHashTable *helpers) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const struct pgo_token *token = caller->definition.open; token < caller->definition.close; token++) {
        struct pgo_unit *callee =
            token[1].word == '(' ? g_hash_table_lookup(helpers, GUINT_TO_POINTER(token->word)) : NULL;
        if (callee && g_hash_table_add(seen, callee))
            PGO_PUSH(*list, callee);
    }
}

static GHashTable *unpaired_functions(pgo_unit_list units) {
    GHashTable *by_name = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (unit, units)
        if (!(*unit)->partner && pgo_unit_is_function(*unit))
            g_hash_table_insert(by_name, GUINT_TO_POINTER((*unit)->definition.name->word), *unit);
    return by_name;
}

/* A call makes little evidence enough: that a block went to a new callee, or came from one that is gone. */
static void anchor_in_helpers(const pgo_unit_list units[PGO_SIDES]) {
    g_autoptr(GHashTable) removed = unpaired_functions(units[PGO_OLD]);
    g_autoptr(GHashTable) added = unpaired_functions(units[PGO_NEW]);
    PGO_FOREACH (unit, units[PGO_OLD]) {
        if (!is_edited(*unit) || !pgo_unit_is_function(*unit))
            continue;
        PGO_GUARD(free_lists) pgo_unit_list family[PGO_SIDES] = {0};
        PGO_PUSH(family[PGO_OLD], *unit);
        PGO_PUSH(family[PGO_NEW], (*unit)->partner);
        add_callees(&family[PGO_OLD], *unit, removed);
        add_callees(&family[PGO_NEW], (*unit)->partner, added);
        if (family[PGO_OLD].len > 1 || family[PGO_NEW].len > 1)
            pgo_anchor_code(family, PGO_LOCAL_EVIDENCE + 1);
    }
}

/* Gaps reach into any unit that code has moved to, so one thread fills them all. */
static void fill_gaps(const pgo_unit_list units[PGO_SIDES]) {
    PGO_FOREACH (unit, units[PGO_OLD]) {
        pgo_anchor_parents(*unit);
        pgo_fill_gaps(*unit);
    }
    pgo_anchor_siblings(units);
}

struct pgo_error *pgo_compare_documents(struct pgo_documents *documents, const struct pgo_parallel *parallel,
                                        GHashTable *renamed) {
    PGO_GUARD(comparison_deinit)
    struct comparison comparison = {.documents = documents, .parallel = parallel};
    pgo_unit_list *units = comparison.units;
    PGO_TRY(survey(&comparison));
    if (is_code_missing(&comparison)) {
        PGO_TRY(pgo_documents_add_changed(documents));
        PGO_TRY(survey(&comparison));
    }
    pgo_apply_renames(units, documents->names, renamed);
    pgo_pair_by_name(units);
    pgo_pair_by_content(units);
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        PGO_FILTER(unit, units[side], !(*unit)->is_unchanged);

    PGO_TRY(
        pgo_parallel_for(parallel, "Comparing sources", units[PGO_OLD].len, anchor_pair, &units[PGO_OLD]));
    anchor_in_helpers(units);
    pgo_anchor_code(units, PGO_GLOBAL_EVIDENCE);
    fill_gaps(units);
    return NULL;
}
