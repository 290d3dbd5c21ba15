#include "source/pairing.h"

enum {
    MIN_BODY_WEIGHT = 3,      /* for the same body to prove anything under another name */
    MIN_PERCENT = 50,         /* of two functions' weight that they must share, */
    MIN_NAMESAKE_PERCENT = 15 /* or if they have one name */
};

enum trait {
    SAME_FILE = 1,
    SAME_OWNER = 2,
    SAME_NAME = 4,
    SAME_HEADER = 8,
    SAME_BODY = 16,
    SAME_TOKENS = 32
};

static uint64_t name_hash(const struct pgo_definition *definition) {
    const struct pgo_token *name = definition->name;
    bool is_destructor = name > definition->first && name[-1].word == '~';
    return pgo_mix(name->word, name->word == PGO_WORD_OPERATOR ? name[1].word : is_destructor);
}

static uint64_t key_of(const struct pgo_unit *unit, enum pgo_side side, unsigned traits) {
    const struct pgo_definition *definition = &unit->definition;
    const struct pgo_document *document = unit->document;
    uint64_t key = 0;
    if (traits & SAME_FILE)
        key = pgo_mix(key, (side == PGO_OLD && document->twin ? document->twin : document)->path->hash);
    if (!pgo_unit_is_function(unit))
        return key;
    if (traits & SAME_OWNER)
        key = pgo_mix(key, definition->owner ? definition->owner->word : 0);
    if (traits & SAME_NAME)
        key = pgo_mix(key, name_hash(definition));
    if (traits & SAME_HEADER)
        for (const struct pgo_token *token = definition->first; token < definition->open; token++)
            key = pgo_mix(key, token->word);
    if (traits & SAME_BODY)
        key = pgo_mix(key, unit->statements.at->body_hash);
    return traits & SAME_TOKENS ? pgo_mix(key, unit->hash) : key;
}

static void pair(struct pgo_unit *old, struct pgo_unit *new) {
    old->partner = new;
    new->partner = old;
    old->is_unchanged = new->is_unchanged =
        pgo_unit_is_function(old) && old->hash == new->hash &&
        old->definition.close - old->definition.first == new->definition.close - new->definition.first;
}

static bool can_pair_by(const struct pgo_unit *unit, unsigned traits) {
    if (unit->partner)
        return false;
    if (!pgo_unit_is_function(unit))
        return (traits & SAME_FILE) && (traits & SAME_NAME);
    return (traits & SAME_NAME) ||
           unit->statements.at->tree_weight - unit->statements.at->weight >= MIN_BODY_WEIGHT;
}

static void pair_by(const pgo_unit_list units[PGO_SIDES], unsigned traits, enum pgo_pairing_rule rule) {
    PGO_GUARD(pgo_candidates_deinit) struct pgo_candidates candidates = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        PGO_FOREACH (unit, units[side])
            if (can_pair_by(*unit, traits))
                pgo_candidates_add(&candidates, side, key_of(*unit, side, traits), *unit);
    pgo_candidates_pair(&candidates, rule);
    PGO_FOREACH (found, candidates.sides[PGO_OLD])
        pair(found->item, found->match);
}

void pgo_pair_by_name(const pgo_unit_list units[PGO_SIDES]) {
    unsigned place = SAME_FILE | SAME_OWNER | SAME_NAME;
    pair_by(units, place | SAME_TOKENS, PGO_IF_AS_MANY);
    pair_by(units, place | SAME_HEADER, PGO_IF_UNIQUE);
    pair_by(units, place, PGO_IF_UNIQUE);
}

/* Two functions with a statement that no other unpaired function has. */
struct overlap {
    uint32_t units[PGO_SIDES];
    uint32_t percent; /* of their weight that they share */
};

typedef PGO_VECTOR(struct overlap) overlap_list;

static int compare_units(const void *left, const void *right) {
    const struct overlap *a = left, *b = right;
    return PGO_COMPARE(a->units[PGO_OLD], b->units[PGO_OLD])
               ?: PGO_COMPARE(a->units[PGO_NEW], b->units[PGO_NEW]);
}

static int compare_percents(const void *left, const void *right) {
    const struct overlap *a = left, *b = right;
    return PGO_COMPARE(b->percent, a->percent) ?: compare_units(a, b);
}

/* Offers each distinct statement of a function once; the item is the function's place in the list. */
static void offer_statements(struct pgo_candidates *candidates, enum pgo_side side, struct pgo_unit **unit) {
    PGO_GUARD(pgo_census_deinit) struct pgo_census seen = {0};
    PGO_FOREACH (statement, (*unit)->statements)
        if (statement->weight && pgo_census_add(&seen, statement->hash, side)->counts[side] == 1)
            pgo_candidates_add(candidates, side, statement->hash, unit);
}

static uint32_t shared_percent(const struct pgo_unit *old, const struct pgo_unit *new) {
    PGO_GUARD(pgo_census_deinit) struct pgo_census census = {0};
    PGO_FOREACH (statement, old->statements)
        pgo_census_add(&census, statement->hash, PGO_OLD);
    uint64_t shared = 0;
    PGO_FOREACH (statement, new->statements) {
        const struct pgo_census_entry *entry = pgo_census_add(&census, statement->hash, PGO_NEW);
        shared += entry->counts[PGO_NEW] <= entry->counts[PGO_OLD] ? statement->weight : 0;
    }
    return 200 * shared / (old->statements.at->tree_weight + new->statements.at->tree_weight);
}

static overlap_list find_overlaps(const pgo_unit_list units[PGO_SIDES]) {
    PGO_GUARD(pgo_candidates_deinit) struct pgo_candidates candidates = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        PGO_FOREACH (unit, units[side])
            if (!(*unit)->partner && pgo_unit_is_function(*unit))
                offer_statements(&candidates, side, unit);
    pgo_candidates_pair(&candidates, PGO_IF_UNIQUE);
    overlap_list overlaps = {0};
    PGO_FOREACH (found, candidates.sides[PGO_OLD])
        PGO_PUSH(overlaps, (struct overlap){.units = {(struct pgo_unit **)found->item - units[PGO_OLD].at,
                                                      (struct pgo_unit **)found->match - units[PGO_NEW].at}});
    PGO_SORT(overlaps, compare_units);
    PGO_FILTER(overlap, overlaps, overlap == overlaps.at || compare_units(overlap - 1, overlap) != 0);
    return overlaps;
}

static void pair_by_overlap(const pgo_unit_list units[PGO_SIDES]) {
    overlap_list overlaps = find_overlaps(units);
    PGO_FOREACH (overlap, overlaps) {
        const struct pgo_unit *old = units[PGO_OLD].at[overlap->units[PGO_OLD]];
        const struct pgo_unit *new = units[PGO_NEW].at[overlap->units[PGO_NEW]];
        uint64_t old_len = old->statements.len, new_len = new->statements.len;
        /* Comparing a huge function with each of many small ones would take quadratic time. */
        if (100 * MIN(old_len, new_len) >= MIN_NAMESAKE_PERCENT * MAX(old_len, new_len))
            overlap->percent = shared_percent(old, new);
        if (name_hash(&old->definition) == name_hash(&new->definition))
            overlap->percent += MIN_PERCENT - MIN_NAMESAKE_PERCENT;
    }
    PGO_SORT(overlaps, compare_percents);
    PGO_FOREACH (overlap, overlaps) {
        struct pgo_unit *old = units[PGO_OLD].at[overlap->units[PGO_OLD]];
        struct pgo_unit *new = units[PGO_NEW].at[overlap->units[PGO_NEW]];
        if (overlap->percent >= MIN_PERCENT && !old->partner && !new->partner)
            pair(old, new);
    }
    PGO_FREE(overlaps);
}

void pgo_pair_by_content(const pgo_unit_list units[PGO_SIDES]) {
    pair_by(units, SAME_OWNER | SAME_NAME | SAME_BODY, PGO_IF_UNIQUE);
    pair_by(units, SAME_NAME | SAME_BODY, PGO_IF_UNIQUE);
    pair_by(units, SAME_FILE | SAME_BODY, PGO_IF_AS_MANY);
    pair_by(units, SAME_BODY, PGO_IF_UNIQUE);
    pair_by_overlap(units);
    pair_by(units, SAME_FILE | SAME_OWNER | SAME_NAME, PGO_IF_AS_MANY);
    pair_by(units, SAME_OWNER | SAME_NAME | SAME_HEADER, PGO_IF_UNIQUE);
}
