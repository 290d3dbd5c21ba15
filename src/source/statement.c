#include "source/statement.h"

enum { MAX_STATEMENT = 3 * PGO_LONG_STATEMENT, CALL_WEIGHT = 2 };

enum closer { BY_BRACE, BY_ONE_STATEMENT, BY_NEXT_LABEL };

/* A statement in progress, which the braces of a lambda or an initialiser may interrupt. */
struct progress {
    uint32_t keyword; /* its first word; 0 between statements */
    uint32_t depth;   /* of parentheses and square brackets */
};

struct scope {
    uint32_t header, last_child; /* 0, the root, is no child */
    enum closer closer;
    struct progress interrupted;
};

struct parser {
    pgo_statements *tree;
    const struct pgo_token *pending; /* the first token that is in no statement yet */
    struct progress progress;
    PGO_VECTOR(struct scope) scopes;
    bool is_rust;
};

static struct scope *innermost(const struct parser *parser) {
    return &parser->scopes.at[parser->scopes.len - 1];
}

static void add_statement(struct parser *parser, const struct pgo_token *end) {
    struct scope *scope = innermost(parser);
    uint32_t index = parser->tree->len;
    PGO_PUSH(*parser->tree,
             (struct pgo_statement){.tokens = parser->pending,
                                    .len = end - parser->pending,
                                    .to_parent = index - scope->header,
                                    .to_previous = scope->last_child ? index - scope->last_child : 0});
    scope->last_child = index;
    parser->pending = end;
}

static void flush(struct parser *parser, const struct pgo_token *end) {
    if (parser->pending < end)
        add_statement(parser, end);
}

static void end_statement(struct parser *parser, const struct pgo_token *end) {
    flush(parser, end);
    parser->progress = (struct progress){0};
    while (innermost(parser)->closer == BY_ONE_STATEMENT)
        parser->scopes.len--;
}

static void end_header(struct parser *parser, const struct pgo_token *end, enum closer closer) {
    add_statement(parser, end);
    PGO_PUSH(parser->scopes, (struct scope){parser->tree->len - 1, 0, closer, parser->progress});
    parser->progress = (struct progress){0};
}

static void open_brace(struct parser *parser, const struct pgo_token *brace) {
    struct scope *scope = innermost(parser);
    if (parser->pending == brace && scope->closer != BY_BRACE && !scope->last_child)
        scope->closer = BY_BRACE;
    else
        end_header(parser, brace, BY_BRACE);
    parser->tree->at[innermost(parser)->header].open = brace;
    parser->progress = (struct progress){0};
    parser->pending = brace + 1;
}

static bool is_label(uint32_t keyword) {
    return keyword == PGO_WORD_CASE || keyword == PGO_WORD_DEFAULT;
}

static void close_brace(struct parser *parser, const struct pgo_token *brace) {
    flush(parser, brace);
    while (innermost(parser)->closer != BY_BRACE)
        parser->scopes.len--;
    if (parser->scopes.len == 1) {
        end_statement(parser, brace + 1);
        return;
    }
    struct scope *scope = innermost(parser);
    parser->tree->at[scope->header].close = brace;
    parser->pending = brace + 1;
    parser->progress = scope->interrupted;
    /* In `case 1: {...} break;` the label governs the `break` too. */
    if (is_label(scope->interrupted.keyword))
        scope->closer = BY_NEXT_LABEL;
    else
        parser->scopes.len--;
    if (parser->progress.depth == 0)
        end_statement(parser, brace + 1);
}

static bool takes_condition(uint32_t keyword) {
    return keyword == PGO_WORD_IF || keyword == PGO_WORD_FOR || keyword == PGO_WORD_WHILE ||
           keyword == PGO_WORD_SWITCH;
}

/* Reads a token that is outside all parentheses. */
static void read_outer(struct parser *parser, const struct pgo_token *token) {
    uint32_t keyword = parser->progress.keyword;
    switch (token->word) {
    case ';':
        end_statement(parser, token + 1);
        break;
    case ',':
        if (parser->is_rust)
            end_statement(parser, token + 1);
        break;
    case ')':
        if (!parser->is_rust && takes_condition(keyword))
            end_header(parser, token + 1, BY_ONE_STATEMENT);
        break;
    case ':':
        if (is_label(keyword))
            end_header(parser, token + 1, BY_NEXT_LABEL);
        else if (!parser->is_rust && token == parser->pending + 1 && keyword == token[-1].word)
            end_statement(parser, token + 1);
        break;
    case PGO_WORD_CASE:
    case PGO_WORD_DEFAULT:
        parser->scopes.len -= token == parser->pending && innermost(parser)->closer == BY_NEXT_LABEL;
        break;
    case PGO_WORD_IF:
        /* A macro that stands for a statement may lack its semicolon. */
        if (!parser->is_rust && keyword != PGO_WORD_ELSE)
            flush(parser, token);
        parser->progress.keyword = PGO_WORD_IF;
        break;
    case PGO_WORD_ELSE:
    case PGO_WORD_DO:
    case PGO_WORD_FAT_ARROW:
        if (token->word != PGO_WORD_ELSE || token[1].word != PGO_WORD_IF)
            end_header(parser, token + 1, BY_ONE_STATEMENT);
        break;
    default:
        break;
    }
}

static void read_code(struct parser *parser, const struct pgo_token *token) {
    struct progress *progress = &parser->progress;
    progress->keyword = progress->keyword ?: token->word;
    progress->depth -= progress->depth && (token->word == ')' || token->word == ']');
    if (token->word == '{')
        open_brace(parser, token);
    else if (token->word == '}')
        close_brace(parser, token);
    else if (token->word == '(' || token->word == '[')
        progress->depth++;
    else if (progress->depth == 0)
        read_outer(parser, token);
}

void pgo_statements_parse(pgo_statements *tree, const struct pgo_token *first, const struct pgo_token *end,
                          bool is_rust) {
    struct parser parser = {.tree = tree, .pending = first, .is_rust = is_rust};
    uint32_t last_child = tree->len - 1;
    while (tree->at[last_child].to_parent < last_child)
        last_child -= tree->at[last_child].to_parent;
    PGO_PUSH(parser.scopes, (struct scope){.last_child = last_child});
    for (const struct pgo_token *token = first; token < end; token++) {
        if (token->starts_directive)
            flush(&parser, token);
        if (!token->in_directive)
            read_code(&parser, token);
        if ((token->in_directive && !token[1].in_directive) ||
            token - parser.pending >= (token->word == ',' ? PGO_LONG_STATEMENT : MAX_STATEMENT))
            flush(&parser, token + 1);
    }
    flush(&parser, end);
    PGO_FREE(parser.scopes);
}

static void summarise_tokens(struct pgo_statement *statement) {
    uint64_t hash = 0, words = 0;
    uint32_t weight = 0;
    for (const struct pgo_token *token = statement->tokens; token < statement->tokens + statement->len;
         token++) {
        uint32_t word = token->word;
        /* Formatters add trailing commas, and an `if` gains an `else` when another is put before it. */
        if (word != ',' && (word != PGO_WORD_ELSE || statement->len == 1))
            hash = pgo_mix(hash, word);
        if (pgo_word_is_telling(word)) {
            words |= 1ULL << word % 64;
            weight += token[1].word == '(' ? 1 + CALL_WEIGHT : 1;
        }
    }
    statement->hash = hash;
    statement->words = words;
    statement->weight = statement->tree_weight =
        statement->len && statement->tokens->in_directive ? 0 : weight;
    statement->body_hash = statement->body_words = 0;
    statement->size = 1;
}

void pgo_statements_summarise(pgo_statements tree) {
    PGO_FOREACH (statement, tree)
        summarise_tokens(statement);
    for (uint32_t i = tree.len; i-- > 1;) {
        struct pgo_statement *child = &tree.at[i], *parent = child - child->to_parent;
        parent->size += child->size;
        parent->tree_weight += child->tree_weight;
        parent->body_words |= child->words | child->body_words;
        parent->body_hash = pgo_mix(parent->body_hash, pgo_statement_tree_hash(child));
    }
}
