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

static void free_list(pgo_unit_list *list) {
    PGO_FREE(*list);
}

static void comparison_deinit(struct comparison *comparison) {
    free_list(&comparison->units[PGO_OLD]);
    free_list(&comparison->units[PGO_NEW]);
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
    PGO_TRY(pgo_parallel_for(comparison->parallel, "reading sources",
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
    pgo_anchor_unique(pair);
    pgo_anchor_parents(old);
    pgo_anchor_headers(old);
    pgo_anchor_in_scopes(pair);
    return NULL;
}

/* The functions of `helpers`, which is keyed by their names' words, that the caller calls. */
static pgo_unit_list callees_of(const struct pgo_unit *caller, GHashTable *helpers) {
    pgo_unit_list callees = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (statement, caller->statements) {
        if (statement->partner)
            continue;
        for (const struct pgo_token *token = statement->tokens; token < statement->tokens + statement->len;
             token++) {
            struct pgo_unit *callee = g_hash_table_lookup(helpers, GUINT_TO_POINTER(token->word));
            if (callee && g_hash_table_add(seen, callee))
                PGO_PUSH(callees, callee);
        }
    }
    return callees;
}

static GHashTable *unpaired_functions(pgo_unit_list units) {
    GHashTable *by_name = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (unit, units)
        if (!(*unit)->partner && pgo_unit_is_function(*unit))
            g_hash_table_insert(by_name, GUINT_TO_POINTER((*unit)->definition.name->word), *unit);
    return by_name;
}

/* A call makes little evidence enough: that a block went to a new callee, or came from one that is gone. */
static void anchor_in_helpers(const pgo_unit_list units[PGO_SIDES], enum pgo_side side) {
    g_autoptr(GHashTable) helpers = unpaired_functions(units[side]);
    PGO_FOREACH (caller, units[side]) {
        if (!is_edited(*caller) || !pgo_unit_is_function(*caller))
            continue;
        pgo_unit_list family[PGO_SIDES];
        family[side] = callees_of(*caller, helpers);
        family[!side] = (pgo_unit_list){&(*caller)->partner, 1, 1};
        if (family[side].len)
            pgo_anchor_runs(family, PGO_LOCAL_EVIDENCE + 1);
        PGO_FREE(family[side]);
    }
}

static bool links_only_to_partner(const struct pgo_unit *unit) {
    pgo_statements other = unit->partner->statements;
    PGO_FOREACH (statement, unit->statements)
        if (statement->partner &&
            (uintptr_t)statement->partner - (uintptr_t)other.at >= other.len * sizeof *other.at)
            return false;
    return true;
}

static struct pgo_error *fill_unit(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct pgo_unit *old = ((pgo_unit_list *)context)->at[index];
    pgo_anchor_parents(old);
    pgo_fill_gaps(old);
    return NULL;
}

/* Filling reaches into any unit that code has moved to, so pairs that have traded code share one thread. */
static struct pgo_error *fill_units(pgo_unit_list units, const struct pgo_parallel *parallel) {
    PGO_GUARD(free_list) pgo_unit_list independent = {0};
    PGO_GUARD(free_list) pgo_unit_list trading = {0};
    PGO_FOREACH (old, units) {
        bool is_independent =
            (*old)->partner && links_only_to_partner(*old) && links_only_to_partner((*old)->partner);
        pgo_unit_list *list = is_independent ? &independent : &trading;
        PGO_PUSH(*list, *old);
    }
    PGO_TRY(pgo_parallel_for(parallel, NULL, independent.len, fill_unit, &independent));
    return pgo_parallel_for(&(struct pgo_parallel){.threads = 1}, NULL, trading.len, fill_unit, &trading);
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
        pgo_parallel_for(parallel, "comparing sources", units[PGO_OLD].len, anchor_pair, &units[PGO_OLD]));
    anchor_in_helpers(units, PGO_NEW);
    anchor_in_helpers(units, PGO_OLD);
    pgo_anchor_runs(units, PGO_GLOBAL_EVIDENCE);
    return fill_units(units[PGO_OLD], parallel);
}
