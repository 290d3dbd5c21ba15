#include "source/anchors.h"

#include "source/similarity.h"

enum { MIN_SIBLING_WEIGHT = 2, MIN_HEADER_WEIGHT = 2, MIN_HEADER_PERCENT = 55, MAX_NEW_LEVELS = 3 };

bool pgo_link_equal(struct pgo_statement *old, struct pgo_statement *new) {
    if (!old || !new || old->partner || new->partner || old->size != new->size ||
        pgo_statement_tree_hash(old) != pgo_statement_tree_hash(new))
        return false;
    for (uint32_t i = 0; i < old->size; i++)
        if (!old[i].partner && !new[i].partner)
            pgo_link(old + i, new + i);
    return true;
}

/* What a rule needs besides the statement. */
struct rule {
    /* 0 for a statement that does not take part. */
    uint64_t (*key_of)(const struct rule *rule, struct pgo_statement *statement, enum pgo_side side);
    unsigned run_length, min_weight;
};

static struct pgo_candidates find_pairs(const pgo_unit_list units[PGO_SIDES], const struct rule *rule) {
    struct pgo_candidates candidates = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES && (side == PGO_OLD || candidates.sides[PGO_OLD].len);
         side++)
        PGO_FOREACH (unit, units[side])
            PGO_FOREACH (statement, (*unit)->statements) {
                uint64_t key =
                    statement->partner || !statement->to_parent ? 0 : rule->key_of(rule, statement, side);
                if (key)
                    pgo_candidates_add(&candidates, side, key, statement);
            }
    if (candidates.sides[PGO_OLD].len)
        pgo_candidates_pair(&candidates, PGO_IF_UNIQUE);
    return candidates;
}

static uint64_t run_key(const struct rule *rule, struct pgo_statement *statement,
                        G_GNUC_UNUSED enum pgo_side side) {
    uint64_t key = 0, weight = 0;
    for (unsigned i = 0; i < rule->run_length; i++, statement = pgo_statement_next(statement)) {
        if (!statement || statement->partner)
            return 0;
        key = pgo_mix(key, pgo_statement_tree_hash(statement));
        weight += statement->tree_weight;
    }
    return weight >= rule->min_weight ? key : 0;
}

static void extend(struct pgo_statement *old, struct pgo_statement *(*step)(struct pgo_statement *)) {
    while (old->partner && pgo_link_equal(step(old), step(old->partner)))
        old = step(old);
}

/* Neighbours come last, since they are the weaker evidence. */
static void link_subtrees(const pgo_unit_list units[PGO_SIDES], const struct rule *rule) {
    PGO_GUARD(pgo_candidates_deinit) struct pgo_candidates pairs = find_pairs(units, rule);
    PGO_FILTER(pair, pairs.sides[PGO_OLD], pgo_link_equal(pair->item, pair->match));
    PGO_FOREACH (pair, pairs.sides[PGO_OLD])
        extend(pair->item, pgo_statement_next);
    PGO_FOREACH (pair, pairs.sides[PGO_OLD])
        extend(pair->item, pgo_statement_previous);
}

void pgo_anchor_code(const pgo_unit_list units[PGO_SIDES], unsigned min_weight) {
    static const unsigned run_lengths[] = {1, 2, 4, 8, 24};
    for (size_t i = 0; i < G_N_ELEMENTS(run_lengths); i++)
        link_subtrees(units, &(struct rule){run_key, run_lengths[i], min_weight + (i > 0)});
}

static uint64_t sibling_key(G_GNUC_UNUSED const struct rule *rule, struct pgo_statement *statement,
                            enum pgo_side side) {
    struct pgo_statement *parent = pgo_statement_parent(statement);
    if (!parent->partner || (statement->size == 1 && statement->weight < MIN_SIBLING_WEIGHT))
        return 0;
    const struct pgo_statement *new_parent = side == PGO_OLD ? pgo_body_partner(parent) : parent;
    return pgo_mix(pgo_statement_tree_hash(statement), (uintptr_t)new_parent);
}

void pgo_anchor_siblings(const pgo_unit_list units[PGO_SIDES]) {
    link_subtrees(units, &(struct rule){.key_of = sibling_key});
}

/* A `case` that is a bare number weighs too little, as it should: generators renumber them. */
static uint64_t header_key(G_GNUC_UNUSED const struct rule *rule, struct pgo_statement *statement,
                           G_GNUC_UNUSED enum pgo_side side) {
    bool is_named_case = pgo_statement_keyword(statement) == PGO_WORD_CASE &&
                         pgo_word_is_identifier(statement->tokens[1].word);
    return statement->size > 1 && (statement->weight >= MIN_HEADER_WEIGHT || is_named_case) ? statement->hash
                                                                                            : 0;
}

void pgo_anchor_headers(const pgo_unit_list units[PGO_SIDES]) {
    PGO_GUARD(pgo_candidates_deinit)
    struct pgo_candidates pairs = find_pairs(units, &(struct rule){.key_of = header_key});
    PGO_FOREACH (pair, pairs.sides[PGO_OLD])
        pgo_link(pair->item, pair->match);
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

static struct pgo_statement *header_above_children(struct pgo_statement *old) {
    uint32_t lead;
    struct pgo_statement *home = home_of_children(old, &lead), *best = NULL;
    unsigned best_percent = MIN_HEADER_PERCENT - 1;
    struct pgo_statement *new = home;
    for (unsigned level = 0; level < MAX_NEW_LEVELS && new && new->to_parent && !new->partner; level++) {
        unsigned percent = pgo_align_tokens(old, new, NULL);
        if (percent > best_percent) {
            best = new;
            best_percent = percent;
        }
        new = pgo_statement_parent(new);
    }
    bool is_relabelled = home && !home->partner && pgo_statement_keyword(old) == PGO_WORD_CASE &&
                         pgo_statement_keyword(home) == PGO_WORD_CASE && is_most_of_body(lead, old) &&
                         is_most_of_body(lead, home);
    return best ?: is_relabelled ? home : NULL;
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
