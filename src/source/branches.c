#include "source/branches.h"

/* Each level may walk over all that is in it, so deeper ones are left as they are. */
enum { MAX_BALANCED_LEVELS = 64 };

struct depth {
    int braces, parentheses;
};

struct conditional {
    struct pgo_token *branch;
    struct depth depth_at_branch;
    bool is_disabled, has_main_branch;
};

/* Walks up to `stop`, in either direction, and disarms each `close` that has no `open` before it. */
static void disarm_unopened(struct pgo_token *token, const struct pgo_token *stop, uint32_t open,
                            uint32_t close) {
    unsigned depth = 0;
    for (int step = token < stop ? 1 : -1; token != stop; token += step) {
        if (token->in_directive)
            continue;
        if (token->word == close && depth == 0)
            token->word = PGO_WORD_SPARE_BRACKET;
        depth += (token->word == open) - (token->word == close);
    }
}

static void disarm_unbalanced(struct pgo_token *first, struct pgo_token *last, uint32_t left,
                              uint32_t right) {
    disarm_unopened(first, last, left, right);
    disarm_unopened(last, first, right, left);
}

static void end_branch(struct conditional *conditional, uint32_t level, struct pgo_token *end,
                       struct depth *depth) {
    if (level < MAX_BALANCED_LEVELS && (conditional->is_disabled || conditional->has_main_branch)) {
        if (depth->braces != conditional->depth_at_branch.braces)
            disarm_unbalanced(conditional->branch, end, '{', '}');
        if (depth->parentheses != conditional->depth_at_branch.parentheses)
            disarm_unbalanced(conditional->branch, end, '(', ')');
        *depth = conditional->depth_at_branch;
    }
    *conditional =
        (struct conditional){end, *depth, false, conditional->has_main_branch || !conditional->is_disabled};
}

static bool is_if_0(const struct pgo_tokens *tokens, const struct pgo_token *hash) {
    return hash[1].word == PGO_WORD_IF && hash[2].in_directive && tokens->text.at[hash[2].offset] == '0' &&
           hash[3].line != hash->line;
}

void pgo_balance_branches(struct pgo_tokens *tokens) {
    PGO_LOCAL_VECTOR(struct conditional, open);
    struct depth depth = {0};
    PGO_FOREACH (token, *tokens) {
        if (!token->in_directive) {
            depth.braces += (token->word == '{') - (token->word == '}');
            depth.parentheses += (token->word == '(') - (token->word == ')');
        } else if (token->starts_directive && token[1].in_directive) {
            struct pgo_text name = pgo_token_spelling(tokens, token + 1);
            const bool ends = pgo_text_skip(&name, "endif");
            if (open.len && (ends || pgo_text_skip(&name, "el"))) {
                end_branch(&open.at[open.len - 1], open.len - 1, token, &depth);
                open.len -= ends;
            } else if (!ends && pgo_text_skip(&name, "if")) {
                PGO_PUSH(open, (struct conditional){token, depth, is_if_0(tokens, token), false});
            }
        }
    }
}
