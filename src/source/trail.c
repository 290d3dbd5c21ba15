#include "source/trail.h"

#include "source/similarity.h"

struct pgo_line_trail {
    uint32_t spokesman; /* the first of the tokens that went where most of the line did */
    enum pgo_source_fate fate;
};

static const struct pgo_token **destination_of(const struct pgo_trail *trail, const struct pgo_token *token) {
    return &trail->destinations[token - trail->tokens->at];
}

/* A token without a counterpart goes to what has replaced it, or else to its nearest neighbour's. */
static void trace_tokens(struct pgo_trail *trail, const struct pgo_statement *old, uint32_t *counterparts) {
    const struct pgo_statement *new = old->partner;
    pgo_align_tokens(old, new, counterparts);
    uint32_t unclaimed = 0;
    for (uint32_t i = 0, next = 0; i < old->len; i++) {
        while (next < old->len && (next < i || counterparts[next] == PGO_NO_TOKEN))
            next++;
        uint32_t index = counterparts[i];
        if (index == PGO_NO_TOKEN) {
            bool is_replaced = unclaimed < (next < old->len ? counterparts[next] : new->len);
            index = is_replaced || unclaimed == 0 ? unclaimed : unclaimed - 1;
            unclaimed += is_replaced;
        } else {
            unclaimed = index + 1;
        }
        *destination_of(trail, old->tokens + i) = new->tokens + index;
    }
}

static void trace_unit(struct pgo_trail *trail, const struct pgo_unit *unit) {
    if (unit->is_unchanged) {
        const struct pgo_token *new = unit->partner->definition.first;
        for (const struct pgo_token *old = unit->definition.first; old <= unit->definition.close; old++)
            *destination_of(trail, old) = new++;
        return;
    }
    PGO_LOCAL_VECTOR(uint32_t, counterparts);
    PGO_FOREACH (old, unit->statements) {
        if (!old->partner)
            continue;
        PGO_RESERVE(counterparts, old->len);
        if (old->partner->len)
            trace_tokens(trail, old, counterparts.at);
        if (old->open)
            *destination_of(trail, old->open) = pgo_body_partner(old)->open;
        if (old->close)
            *destination_of(trail, old->close) = pgo_body_partner(old)->close;
    }
}

static bool is_intact(const struct pgo_token *old, const struct pgo_token *const *destinations,
                      uint32_t len) {
    const struct pgo_token *new = destinations[0];
    if (!new || !new->starts_line)
        return false;
    for (uint32_t i = 0; i < len; i++)
        if (destinations[i] != new + i || new[i].word != old[i].word || new[i].line != new->line)
            return false;
    return new[len].line != new->line;
}

/* Picks the longest stretch of tokens that went to one line. Braces count only where there is nothing else.
 */
static struct pgo_line_trail trace_line(const struct pgo_trail *trail, uint32_t first, uint32_t end) {
    const struct pgo_token *tokens = trail->tokens->at;
    const struct pgo_token *const *destinations = trail->destinations;
    if (is_intact(tokens + first, destinations + first, end - first))
        return (struct pgo_line_trail){first, PGO_SOURCE_INTACT};
    uint32_t best = first, best_len = 0, stretch = first, len = 0, code = 0, followed = 0;
    for (uint32_t i = first; i < end; i++) {
        bool is_code = tokens[i].word != '{' && tokens[i].word != '}';
        code += is_code;
        if (!destinations[i])
            continue;
        followed += is_code;
        if (len == 0 || destinations[i]->line != destinations[stretch]->line) {
            stretch = i;
            len = 0;
        }
        len += is_code ? 4 : 1;
        if (len > best_len) {
            best = stretch;
            best_len = len;
        }
    }
    return (struct pgo_line_trail){best,
                                   best_len && 2 * followed >= code ? PGO_SOURCE_EDITED : PGO_SOURCE_GONE};
}

void pgo_trail_init(struct pgo_trail *trail, const struct pgo_document *old) {
    const struct pgo_tokens *tokens = &old->tokens;
    *trail = (struct pgo_trail){tokens, g_new0(const struct pgo_token *, tokens->len),
                                g_new0(struct pgo_line_trail, tokens->line_offsets.len)};
    trace_unit(trail, &old->remainder);
    PGO_FOREACH (function, old->functions)
        trace_unit(trail, function);
    for (uint32_t first = 0, end = 0; first < tokens->len; first = end) {
        while (tokens->at[end].line == tokens->at[first].line)
            end++;
        trail->lines[tokens->at[first].line - 1] = trace_line(trail, first, end);
    }
}

void pgo_trail_deinit(struct pgo_trail *trail) {
    g_free(trail->destinations);
    g_free(trail->lines);
}

enum pgo_source_fate pgo_trail_follow(const struct pgo_trail *trail, uint32_t line, uint32_t column,
                                      const struct pgo_token **ret) {
    const struct pgo_tokens *tokens = trail->tokens;
    if (line == 0 || line > tokens->line_offsets.len || trail->lines[line - 1].fate == PGO_SOURCE_UNKNOWN)
        return PGO_SOURCE_GONE;
    const struct pgo_line_trail *whole = &trail->lines[line - 1];
    const struct pgo_token *token = pgo_tokens_from(tokens, line, column);
    if (token->line != line || pgo_token_column(tokens, token) != column) {
        *ret = trail->destinations[whole->spokesman];
        return whole->fate;
    }
    *ret = *destination_of(trail, token);
    if (!*ret)
        return PGO_SOURCE_GONE;
    return whole->fate == PGO_SOURCE_INTACT ? PGO_SOURCE_INTACT : PGO_SOURCE_EDITED;
}
