#include "source/similarity.h"

/* What lies between the common start and the common end is compared up to this length. */
enum { MAX_TOKENS = 128 };

static unsigned weight_of(uint32_t word) {
    if (pgo_word_is_telling(word))
        return 4;
    return word >= PGO_WORD_CASE ? 2 : 1;
}

static size_t weight_of_tokens(const struct pgo_token *tokens, uint32_t len) {
    size_t weight = 0;
    for (uint32_t i = 0; i < len; i++)
        weight += weight_of(tokens[i].word);
    return weight;
}

/* The heaviest common subsequence of the tokens from `start` on. */
static unsigned align_middles(const struct pgo_token *old, uint32_t old_len, const struct pgo_token *new,
                              uint32_t new_len, uint32_t start, uint32_t *counterparts) {
    uint16_t best[MAX_TOKENS + 1][MAX_TOKENS + 1];
    old += start;
    new += start;
    memset(best[old_len], 0, (new_len + 1) * sizeof **best);
    for (uint32_t i = old_len; i-- > 0;) {
        unsigned weight = weight_of(old[i].word);
        best[i][new_len] = 0;
        for (uint32_t j = new_len; j-- > 0;) {
            unsigned paired = best[i + 1][j + 1] + (old[i].word == new[j].word) * weight;
            best[i][j] = MAX(paired, MAX(best[i + 1][j], best[i][j + 1]));
        }
    }
    for (uint32_t i = 0, j = 0; counterparts && i < old_len && j < new_len;) {
        if (old[i].word == new[j].word)
            counterparts[start + i++] = start + j++;
        else if (best[i + 1][j] >= best[i][j + 1])
            i++;
        else
            j++;
    }
    return best[0][0];
}

unsigned pgo_align_tokens(const struct pgo_statement *old, const struct pgo_statement *new,
                          uint32_t *counterparts) {
    uint32_t start = 0, old_end = old->len, new_end = new->len;
    while (start < MIN(old_end, new_end) && old->tokens[start].word == new->tokens[start].word)
        start++;
    while (start < MIN(old_end, new_end) && old->tokens[old_end - 1].word == new->tokens[new_end - 1].word) {
        old_end--;
        new_end--;
    }
    for (uint32_t i = 0; counterparts && i < old->len; i++) {
        counterparts[i] = i < start ? i : PGO_NO_TOKEN;
        if (i >= old_end)
            counterparts[i] = i - old_end + new_end;
    }
    if (old_end == start && new_end == start)
        return 100;
    size_t old_weight = weight_of_tokens(old->tokens, old->len);
    size_t shared = old_weight - weight_of_tokens(old->tokens + start, old_end - start) +
                    align_middles(old->tokens, MIN(old_end - start, MAX_TOKENS), new->tokens,
                                  MIN(new_end - start, MAX_TOKENS), start, counterparts);
    return 200 * shared / (old_weight + weight_of_tokens(new->tokens, new->len));
}

unsigned pgo_body_similarity(const struct pgo_statement *old, const struct pgo_statement *new) {
    if (old->body_hash == new->body_hash)
        return 100;
    int all = __builtin_popcountll(old->body_words | new->body_words);
    return all ? 90 * __builtin_popcountll(old->body_words & new->body_words) / all : 0;
}

static bool is_plain_else(const struct pgo_statement *statement) {
    return statement && pgo_statement_keyword(statement) == PGO_WORD_ELSE;
}

struct pgo_statement *pgo_body_partner(struct pgo_statement *old) {
    struct pgo_statement *old_if = is_plain_else(old) ? pgo_statement_previous(old) : old;
    if (!old_if || !old_if->partner || old_if->hash == old_if->partner->hash)
        return old->partner;
    struct pgo_statement *new_if = old_if->partner;
    struct pgo_statement *old_else = pgo_statement_next(old_if), *new_else = pgo_statement_next(new_if);
    if (!is_plain_else(old_else) || !is_plain_else(new_else) || old_else->partner != new_else ||
        pgo_body_similarity(old_if, new_else) + pgo_body_similarity(old_else, new_if) <=
            pgo_body_similarity(old_if, new_if) + pgo_body_similarity(old_else, new_else))
        return old->partner;
    return old == old_if ? new_else : new_if;
}
