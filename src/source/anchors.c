#include "source/anchors.h"

#include "source/similarity.h"

enum {
    MAX_RUN_LENGTH = 32,
    MAX_NEW_LEVELS = 3,    /* of headers, added or removed around a statement */
    MIN_STRAY_WEIGHT = 10, /* for common code under such a header */
    MIN_HEADER_WEIGHT = 2,
    MIN_HEADER_PERCENT = 55,
};

bool pgo_link_equal(struct pgo_statement *old, struct pgo_statement *new) {
    if (!old || !new || old->partner || new->partner || old->size != new->size ||
        pgo_statement_tree_hash(old) != pgo_statement_tree_hash(new))
        return false;
    for (uint32_t i = 0; i < old->size; i++)
        if (!old[i].partner && !new[i].partner)
            pgo_link(old + i, new + i);
    return true;
}

/* Which free statements may pair, and under what key. */
struct rule {
    bool needs_same_scope;
    unsigned run_length, min_weight;
};

/* The key functions return 0 for a statement that does not take part. */

static uint64_t run_key(struct pgo_statement *statement, unsigned length, unsigned min_weight) {
    uint64_t key = 0, weight = 0;
    for (unsigned i = 0; i < length; i++, statement = pgo_statement_next(statement)) {
        if (!statement || statement->partner)
            return 0;
        key = pgo_mix(key, pgo_statement_tree_hash(statement));
        weight += statement->tree_weight;
    }
    return weight >= min_weight ? key : 0;
}

/* A scope is a linked header. Right under one the least evidence will do, unless it is a whole function,
 * which may have been rewritten. */
static uint64_t scoped_key(struct pgo_statement *statement, unsigned length, enum pgo_side side) {
    struct pgo_statement *scope = pgo_statement_parent(statement);
    unsigned min_weight = scope->to_parent ? 1 : 2;
    for (unsigned level = 0; !scope->partner; level++) {
        scope = pgo_statement_parent(scope);
        min_weight = MIN_STRAY_WEIGHT;
        if (!scope || level == MAX_NEW_LEVELS)
            return 0;
    }
    uint64_t key = run_key(statement, length, min_weight);
    return key ? pgo_mix(key, (uintptr_t)(side == PGO_OLD ? pgo_body_partner(scope) : scope)) : 0;
}

static uint64_t key_of(struct rule rule, struct pgo_statement *statement, enum pgo_side side) {
    return rule.needs_same_scope ? scoped_key(statement, rule.run_length, side)
                                 : run_key(statement, rule.run_length, rule.min_weight);
}

/* The statements below the roots that have no partner yet. They are the items of candidates without keys. */
static struct pgo_candidates free_statements(const pgo_unit_list units[PGO_SIDES]) {
    struct pgo_candidates unlinked = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        PGO_FOREACH (unit, units[side])
            PGO_FOREACH (statement, (*unit)->statements)
                if (!statement->partner && statement->to_parent)
                    pgo_candidates_add(&unlinked, side, 0, statement);
    return unlinked;
}

static struct pgo_candidates find_pairs(const struct pgo_candidates *unlinked, struct rule rule) {
    struct pgo_candidates pairs = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES; side++) {
        PGO_FOREACH (candidate, unlinked->sides[side]) {
            struct pgo_statement *statement = candidate->item;
            uint64_t key = statement->partner ? 0 : key_of(rule, statement, side);
            if (key)
                pgo_candidates_add(&pairs, side, key, statement);
        }
        if (pairs.sides[PGO_OLD].len == 0)
            return pairs;
    }
    pgo_candidates_pair(&pairs, PGO_IF_UNIQUE);
    return pairs;
}

static void extend(struct pgo_statement *old, struct pgo_statement *(*step)(struct pgo_statement *)) {
    while (pgo_link_equal(step(old), step(old->partner)))
        old = step(old);
}

/* Tries ever longer runs, up to the rule's, since code that repeats is unique only in those. */
static void link_runs(struct pgo_candidates unlinked, struct rule rule) {
    for (unsigned length = 1; length <= rule.run_length; length *= 2) {
        PGO_GUARD(pgo_candidates_deinit)
        struct pgo_candidates pairs =
            find_pairs(&unlinked, (struct rule){rule.needs_same_scope, length, rule.min_weight});
        PGO_FILTER(pair, pairs.sides[PGO_OLD], pgo_link_equal(pair->item, pair->match));
        /* Neighbours come last, since they are the weaker evidence. */
        PGO_FOREACH (pair, pairs.sides[PGO_OLD])
            extend(pair->item, pgo_statement_next);
        PGO_FOREACH (pair, pairs.sides[PGO_OLD])
            extend(pair->item, pgo_statement_previous);
    }
    pgo_candidates_deinit(&unlinked);
}

void pgo_anchor_unique(const pgo_unit_list units[PGO_SIDES]) {
    link_runs(free_statements(units), (struct rule){.run_length = 1, .min_weight = PGO_LOCAL_EVIDENCE});
}

void pgo_anchor_runs(const pgo_unit_list units[PGO_SIDES], unsigned min_weight) {
    link_runs(free_statements(units), (struct rule){.run_length = MAX_RUN_LENGTH, .min_weight = min_weight});
}

void pgo_anchor_in_scopes(const pgo_unit_list units[PGO_SIDES]) {
    link_runs(free_statements(units), (struct rule){.needs_same_scope = true, .run_length = MAX_RUN_LENGTH});
}

void pgo_anchor_children(struct pgo_statement *old) {
    struct pgo_candidates children = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        for (struct pgo_statement *child =
                 pgo_statement_first_child(side == PGO_OLD ? old : pgo_body_partner(old));
             child; child = pgo_statement_next(child))
            pgo_candidates_add(&children, side, 0, child);
    link_runs(children, (struct rule){.needs_same_scope = true, .run_length = MAX_RUN_LENGTH});
}

/* A `case` that is a bare number weighs too little, as it should: generators renumber them. */
static bool is_telling_header(const struct pgo_statement *statement) {
    bool is_named_case = pgo_statement_is_case(statement) && statement->len > 1 &&
                         pgo_word_is_identifier(statement->tokens[1].word);
    return statement->to_parent && statement->size > 1 &&
           (statement->weight >= MIN_HEADER_WEIGHT || is_named_case);
}

void pgo_anchor_headers(struct pgo_unit *old) {
    PGO_GUARD(pgo_candidates_deinit) struct pgo_candidates headers = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        PGO_FOREACH (statement, (side == PGO_OLD ? old : old->partner)->statements)
            if (is_telling_header(statement))
                pgo_candidates_add(&headers, side, statement->hash, statement);
    pgo_candidates_pair(&headers, PGO_IF_UNIQUE);
    PGO_FOREACH (pair, headers.sides[PGO_OLD]) {
        struct pgo_statement *header = pair->item, *new = pair->match;
        if (!header->partner && !new->partner)
            pgo_link(header, new);
    }
}

/* Where most of the children went, by weight (the majority vote of Boyer and Moore), and by what lead. */
static struct pgo_statement *home_of_children(struct pgo_statement *old, uint32_t *lead) {
    struct pgo_statement *home = NULL;
    *lead = 0;
    for (struct pgo_statement *child = pgo_statement_first_child(old); child;
         child = pgo_statement_next(child)) {
        if (!child->partner)
            continue;
        struct pgo_statement *parent = pgo_statement_parent(child->partner);
        uint32_t weight = MIN(child->tree_weight, child->partner->tree_weight);
        if (parent == home) {
            *lead += weight;
        } else if (weight <= *lead) {
            *lead -= weight;
        } else {
            home = parent;
            *lead = weight - *lead;
        }
    }
    return home;
}

static bool is_most_of_body(uint32_t weight, const struct pgo_statement *header) {
    return 2 * weight > header->tree_weight - header->weight;
}

/* Of a header and the free ones just above it, the one most like `other`, and how like it is. */
static struct pgo_statement *likest_header(struct pgo_statement *header, const struct pgo_statement *other,
                                           unsigned *percent) {
    struct pgo_statement *best = NULL;
    *percent = 0;
    for (unsigned level = 0; level < MAX_NEW_LEVELS && header->to_parent && !header->partner; level++) {
        unsigned likeness = pgo_align_tokens(header, other, NULL);
        if (likeness > *percent) {
            best = header;
            *percent = likeness;
        }
        header = pgo_statement_parent(header);
    }
    return best;
}

/* Levels may have been added or removed, so each of the two must prefer the other. */
static struct pgo_statement *header_above_children(struct pgo_statement *old) {
    uint32_t lead;
    struct pgo_statement *home = home_of_children(old, &lead);
    if (!home)
        return NULL;
    unsigned percent;
    struct pgo_statement *new = likest_header(home, old, &percent);
    if (percent >= MIN_HEADER_PERCENT && likest_header(old, new, &percent) == old)
        return new;
    bool is_relabelled = !home->partner && pgo_statement_is_case(old) && pgo_statement_is_case(home) &&
                         is_most_of_body(lead, old) && is_most_of_body(lead, home);
    return is_relabelled ? home : NULL;
}

void pgo_anchor_parents(struct pgo_unit *old) {
    for (uint32_t i = old->statements.len; i-- > 1;) {
        struct pgo_statement *header = &old->statements.at[i];
        struct pgo_statement *new =
            header->partner || header->size == 1 ? NULL : header_above_children(header);
        if (new)
            pgo_link(header, new);
    }
}
