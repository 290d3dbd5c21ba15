#include "source/gaps.h"

#include "source/anchors.h"
#include "source/similarity.h"

enum {
    WINDOW = 32,           /* a longer gap is taken piece by piece */
    CLOSED_PERCENT = 55,   /* the similarity needed where both ends of a gap agree, */
    OPEN_PERCENT = 70,     /* where only one does, */
    IN_PLACE_PERCENT = 40, /* and for a plain statement in a small gap that has kept its length */
    MIN_WEIGHT = 2,        /* a slighter statement needs a linked neighbour */
    SMALL_GAP = 3,
    WORD_SLACK_PERCENT = 20,
};

typedef struct pgo_statement *direction(struct pgo_statement *statement);

/* Free siblings, from a linked statement or the start of a body on. */
struct run {
    struct pgo_statement *at[WINDOW];
    uint32_t len;
    struct pgo_statement *end; /* the sibling that follows them, or NULL */
};

static void collect(struct run *run, struct pgo_statement *statement, direction *step) {
    for (run->len = 0; statement && !statement->partner && run->len < WINDOW; statement = step(statement))
        run->at[run->len++] = statement;
    run->end = statement;
}

static bool is_cut_short(const struct run *run) {
    return run->end && !run->end->partner;
}

static bool is_closed(const struct run *old, const struct run *new) {
    if (old->end || new->end)
        return old->end && new->end && old->end->partner == new->end;
    struct pgo_statement *parent = pgo_statement_parent(old->at[0]);
    return parent->partner && pgo_body_partner(parent) == pgo_statement_parent(new->at[0]);
}

/* A quick test that spares most comparisons of tokens. */
static bool shares_enough_words(const struct pgo_statement *old, const struct pgo_statement *new,
                                unsigned min_percent) {
    unsigned shared = __builtin_popcountll(old->words & new->words);
    unsigned all = __builtin_popcountll(old->words) + __builtin_popcountll(new->words);
    return shared ? 200 * shared >= (min_percent - WORD_SLACK_PERCENT) * all : old->hash == new->hash;
}

static bool are_equal(const struct pgo_statement *old, const struct pgo_statement *new) {
    return old && new && pgo_statement_tree_hash(old) == pgo_statement_tree_hash(new);
}

/* Whether being alike would prove nothing, as with `i++;` unless the next statements agree too. */
static bool are_slight(struct pgo_statement *old, struct pgo_statement *new) {
    if (MIN(old->tree_weight, new->tree_weight) >= MIN_WEIGHT)
        return false;
    const struct pgo_statement *next = pgo_statement_next(old);
    return !are_equal(old, new) || !are_equal(next, pgo_statement_next(new)) ||
           old->tree_weight + next->tree_weight < MIN_WEIGHT;
}

/* 0 if they may not pair. Bodies decide between headers that are equally alike. */
static unsigned score(struct pgo_statement *old, struct pgo_statement *new, unsigned min_percent,
                      bool is_small_gap) {
    bool are_headers = old->size > 1 && new->size > 1;
    bool are_cases = pgo_statement_is_case(old) && pgo_statement_is_case(new);
    if (!is_small_gap && are_slight(old, new))
        return 0;
    if (!is_small_gap && MIN(old->len, new->len) >= PGO_LONG_STATEMENT && old->hash != new->hash)
        return 0; /* pieces of a table are all alike, and slow to compare */
    if (!are_cases && !shares_enough_words(old, new, min_percent))
        return 0;
    unsigned header = pgo_align_tokens(old, new, NULL),
             body = are_headers ? pgo_body_similarity(old, new) : 0;
    unsigned percent = header;
    if (are_headers && (are_cases || old->weight == 0))
        percent = is_small_gap && header == 100 ? header : MAX(body, (header + body) / 2);
    return percent >= min_percent ? header + body : 0;
}

/* The best pairing that keeps the order. */
static void align(const struct run *old, const struct run *new, unsigned min_percent, bool is_small_gap) {
    uint16_t scores[WINDOW][WINDOW], best[WINDOW + 1][WINDOW + 1];

    memset(best[old->len], 0, sizeof *best);
    for (uint32_t i = old->len; i-- > 0;) {
        best[i][new->len] = 0;
        for (uint32_t j = new->len; j-- > 0;) {
            bool is_in_place = is_small_gap && old->len == new->len && i == j && old->at[i]->size == 1 &&
                               new->at[j]->size == 1;
            scores[i][j] =
                score(old->at[i], new->at[j], is_in_place ? IN_PLACE_PERCENT : min_percent, is_small_gap);
            best[i][j] = MAX(scores[i][j] + best[i + 1][j + 1], MAX(best[i + 1][j], best[i][j + 1]));
        }
    }
    /* Near the edge of a window, the true partner may be just out of sight. */
    uint32_t old_limit = is_cut_short(new) ? MIN(old->len, WINDOW / 2) : old->len;
    uint32_t new_limit = is_cut_short(old) ? MIN(new->len, WINDOW / 2) : new->len;
    for (uint32_t i = 0, j = 0; i < old_limit && j < new_limit;) {
        if (scores[i][j] && best[i][j] == scores[i][j] + best[i + 1][j + 1]) {
            if (!pgo_link_equal(old->at[i], new->at[j]))
                pgo_link(old->at[i], new->at[j]);
            i++;
            j++;
        } else if (best[i][j] == best[i + 1][j]) {
            i++;
        } else {
            j++;
        }
    }
}

/* Fills the gap that starts at two statements, either of which may be linked or NULL. */
static void fill(struct pgo_statement *first_old, struct pgo_statement *first_new, direction *step,
                 bool closed_only) {
    if (!first_old || first_old->partner || !first_new || first_new->partner)
        return;
    /* That two functions start with `int i;` says nothing. */
    bool is_first_of_unit = first_old->to_parent == 1 && !first_old[-1].to_parent;
    if ((!is_first_of_unit || first_old->tree_weight >= MIN_WEIGHT) && pgo_link_equal(first_old, first_new))
        return;
    struct run old, new;
    collect(&old, first_old, step);
    collect(&new, first_new, step);
    bool closed = is_closed(&old, &new);
    /* Nor does it that both end with `return 0;`. */
    bool is_held = closed && !(is_first_of_unit && !old.end && MAX(old.len, new.len) > 1);
    if (is_held)
        while (old.len && new.len && pgo_link_equal(old.at[old.len - 1], new.at[new.len - 1])) {
            old.len--;
            new.len--;
        }
    if (!closed && closed_only)
        return;
    align(&old, &new, closed ? CLOSED_PERCENT : OPEN_PERCENT, is_held && MAX(old.len, new.len) <= SMALL_GAP);
    for (uint32_t i = 0; i < old.len; i++)
        if (old.at[i]->partner && old.at[i]->size > 1)
            pgo_anchor_children(old.at[i]);
}

/* What a sweep links lies ahead of it, and so is looked around in turn. */

static void sweep_forwards(pgo_statements tree, bool closed_only) {
    PGO_FOREACH (old, tree) {
        if (!old->partner)
            continue;
        fill(pgo_statement_next(old), pgo_statement_next(old->partner), pgo_statement_next, closed_only);
        if (old->size > 1 && !old[1].partner)
            fill(old + 1, pgo_statement_first_child(pgo_body_partner(old)), pgo_statement_next, closed_only);
    }
}

static void sweep_backwards(pgo_statements tree) {
    for (uint32_t i = tree.len; i-- > 0;) {
        struct pgo_statement *old = &tree.at[i];
        if (old->partner)
            fill(pgo_statement_previous(old), pgo_statement_previous(old->partner), pgo_statement_previous,
                 false);
    }
}

void pgo_fill_gaps(struct pgo_unit *old) {
    sweep_forwards(old->statements, true);
    sweep_forwards(old->statements, false);
    sweep_backwards(old->statements);
    sweep_forwards(old->statements, false);
}
