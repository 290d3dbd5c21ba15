#include "source/definitions.h"

/* A bracket that is never closed costs a walk to the end of the file. */
enum { MAX_VAIN_SEARCHES = 32, MAX_TEMPLATE_ARGUMENT_TOKENS = 256 };

/* What has been seen of the current declaration. */
struct declaration {
    const struct pgo_token *first, *previous;
    const struct pgo_token *name;      /* the best candidate for the name of a function */
    const struct pgo_token *type_name; /* the same for a scope */
    bool is_type;                      /* it has `class`, `namespace` or the like */
    bool is_namespace;
    bool has_value;        /* it has `=`, so braces are an initialiser */
    bool has_initialisers; /* it has the `:` of a constructor */
    bool names_are_over;
};

struct finder {
    const struct pgo_tokens *tokens;
    const struct pgo_token *end;
    struct declaration seen;
    PGO_VECTOR(const struct pgo_token *) scopes;
    pgo_definitions found;
    unsigned vain_searches;
};

/* If brackets do not balance, a closing one in the first column is the best guess; failing that, `open`. */
static const struct pgo_token *closer_of(struct finder *finder, const struct pgo_token *open,
                                         uint32_t close) {
    const struct pgo_token *guess = NULL;
    unsigned depth = 0;
    for (const struct pgo_token *token = open;
         token < finder->end && finder->vain_searches < MAX_VAIN_SEARCHES; token++) {
        if (token->word == open->word) {
            depth += !token->in_directive;
        } else if (token->word == close && !token->in_directive) {
            if (--depth == 0)
                return token;
            if (!guess && pgo_token_column(finder->tokens, token) == 1)
                guess = token;
        }
    }
    finder->vain_searches++;
    return guess ?: open;
}

/* The other end of a list in angle brackets, `step` being the direction; `from` itself if it is no list. */
static const struct pgo_token *across_angles(const struct finder *finder, const struct pgo_token *from,
                                             int step) {
    int angles = 0, parentheses = 0;
    const struct pgo_token *token = from;
    for (int i = 0; i < MAX_TEMPLATE_ARGUMENT_TOKENS && token < finder->end; i++, token += step) {
        parentheses += (token->word == '(') - (token->word == ')');
        if (parentheses == 0)
            angles += (token->word == '<') - (token->word == '>');
        if (angles == 0)
            return token;
        if (token->word == ';' || (step < 0 && token == finder->seen.first))
            break;
    }
    return from;
}

/* The identifier that ends just before `token`, template arguments aside; or NULL. */
static const struct pgo_token *identifier_before(const struct finder *finder, const struct pgo_token *token) {
    if (token > finder->seen.first && token[-1].word == '>')
        token = across_angles(finder, token - 1, -1);
    return token > finder->seen.first && !token[-1].in_directive && pgo_word_is_identifier(token[-1].word)
               ? token - 1
               : NULL;
}

static bool looks_like_macro(const struct finder *finder, const struct pgo_token *name) {
    struct pgo_text text = pgo_token_spelling(finder->tokens, name);
    if (pgo_text_skip(&text, "__"))
        return true;
    while (text.at < text.end && !g_ascii_islower(*text.at))
        text.at++;
    return text.at == text.end;
}

/* Macros with arguments stand both before and after the real name. */
static void propose(const struct finder *finder, const struct pgo_token **best,
                    const struct pgo_token *name) {
    if (name && !finder->seen.names_are_over &&
        (!*best || looks_like_macro(finder, *best) || !looks_like_macro(finder, name)))
        *best = name;
}

static const struct pgo_token *owner_of(const struct finder *finder, const struct pgo_token *name) {
    if (name > finder->seen.first && name[-1].word == '~')
        name--;
    if (name > finder->seen.first && name[-1].word == PGO_WORD_SCOPE)
        return identifier_before(finder, name - 1);
    return finder->scopes.len ? finder->scopes.at[finder->scopes.len - 1] : NULL;
}

/* The read functions return the last token that they have taken. */

static const struct pgo_token *read_body(struct finder *finder, const struct pgo_token *open) {
    const struct declaration *seen = &finder->seen;
    const struct pgo_token *close = closer_of(finder, open, '}');
    if (close == open)
        return open;
    if (seen->first->word == PGO_WORD_CATCH && finder->found.len)
        finder->found.at[finder->found.len - 1].close = close;
    else
        PGO_PUSH(finder->found,
                 (struct pgo_definition){seen->first, open, close, seen->name, owner_of(finder, seen->name)});
    return close;
}

static const struct pgo_token *read_braces(struct finder *finder, const struct pgo_token *open) {
    const struct declaration *seen = &finder->seen;
    uint32_t previous = seen->previous ? seen->previous->word : 0;
    if (seen->has_value || previous == PGO_WORD_REQUIRES ||
        (seen->has_initialisers && (pgo_word_is_identifier(previous) || previous == '>')))
        return closer_of(finder, open, '}');
    bool is_attributed_type =
        seen->is_type && seen->name && previous != ')' && looks_like_macro(finder, seen->name);
    if (seen->name && !seen->is_namespace && !is_attributed_type)
        open = read_body(finder, open);
    else
        PGO_PUSH(finder->scopes, seen->type_name);
    finder->seen = (struct declaration){0};
    return open;
}

static const struct pgo_token *read_parentheses(struct finder *finder, const struct pgo_token *open) {
    /* In `void (*name(int))(void)` the name is inside. */
    if (open[1].word == '*')
        return open;
    const struct pgo_token *close = closer_of(finder, open, ')');
    bool is_name_in_parentheses = close == open + 2 && close[1].word == '(';
    propose(finder, &finder->seen.name,
            identifier_before(finder, open)
                ?: is_name_in_parentheses ? identifier_before(finder, close)
                                          : NULL);
    return close;
}

static const struct pgo_token *read_operator(struct finder *finder, const struct pgo_token *token) {
    propose(finder, &finder->seen.name, token);
    while (token[1].word && token[1].word != '(' && token[1].word != ';' && token[1].word != '{')
        token++;
    return token[1].word == '(' ? closer_of(finder, token + 1, ')') : token;
}

static void read_colon(struct finder *finder) {
    struct declaration *seen = &finder->seen;
    if (!seen->is_type && (!seen->name || (seen->previous && pgo_word_is_identifier(seen->previous->word) &&
                                           !looks_like_macro(finder, seen->previous)))) {
        *seen = (struct declaration){0}; /* as after `public` */
        return;
    }
    seen->has_initialisers = !seen->is_type;
    seen->names_are_over = true;
}

static const struct pgo_token *read_c(struct finder *finder, const struct pgo_token *token) {
    struct declaration *seen = &finder->seen;
    switch (token->word) {
    case '(':
        return read_parentheses(finder, token);
    case '[':
        return closer_of(finder, token, ']');
    case '<':
        return across_angles(finder, token, 1);
    case PGO_WORD_OPERATOR:
        return read_operator(finder, token);
    case ':':
        read_colon(finder);
        break;
    case '=':
        seen->has_value = true;
        break;
    case PGO_WORD_CATCH:
        seen->name = token;
        break;
    case PGO_WORD_ARROW:
    case PGO_WORD_REQUIRES:
        seen->names_are_over |= seen->name != NULL;
        break;
    case PGO_WORD_CLASS:
    case PGO_WORD_ENUM:
    case PGO_WORD_NAMESPACE:
    case PGO_WORD_STRUCT:
    case PGO_WORD_UNION:
        if (!seen->names_are_over)
            *seen = (struct declaration){
                .first = seen->first, .is_type = true, .is_namespace = token->word == PGO_WORD_NAMESPACE};
        break;
    default:
        if (seen->is_type && pgo_word_is_identifier(token->word) &&
            (!seen->type_name || looks_like_macro(finder, seen->type_name)))
            propose(finder, &seen->type_name, token);
    }
    return token;
}

static const struct pgo_token *read_rust(struct finder *finder, const struct pgo_token *token) {
    struct declaration *seen = &finder->seen;
    if (token->word == '[')
        return closer_of(finder, token, ']');
    if (token->word == '(' && seen->name)
        return closer_of(finder, token, ')');
    if (token->word == '<')
        return across_angles(finder, token, 1);
    if (token->word == PGO_WORD_FN && pgo_word_is_identifier(token[1].word))
        seen->name = token + 1;
    else if (pgo_word_is_identifier(token->word) && !seen->names_are_over)
        seen->type_name = token;
    seen->names_are_over |= token->word == PGO_WORD_WHERE;
    return token;
}

pgo_definitions pgo_find_definitions(const struct pgo_tokens *tokens) {
    struct finder finder = {.tokens = tokens, .end = tokens->at + tokens->len};
    for (const struct pgo_token *token = tokens->at; token < finder.end; token++) {
        if (token->in_directive)
            continue;
        finder.seen.first = finder.seen.first ?: token;
        if (token->word == ';' || token->word == '}') {
            finder.scopes.len -= token->word == '}' && finder.scopes.len;
            finder.seen = (struct declaration){0};
        } else if (token->word == '{') {
            token = read_braces(&finder, token);
        } else {
            token = tokens->is_rust ? read_rust(&finder, token) : read_c(&finder, token);
        }
        finder.seen.previous = token;
    }
    PGO_FREE(finder.scopes);
    return finder.found;
}

int pgo_count_parameters(const struct pgo_definition *definition) {
    const struct pgo_token *open = definition->name + 1;
    if (!pgo_word_is_identifier(definition->name->word) || open->word != '(')
        return -1;
    int commas = 0, depth = 0;
    for (const struct pgo_token *token = open; token < definition->open && !token->in_directive; token++) {
        depth += (token->word == '(' || token->word == '<') - (token->word == ')' || token->word == '>');
        commas += token->word == ',' && depth == 1;
        if (depth == 0 && token->word == ')')
            return commas + (token > open + 1 + (open[1].word == PGO_WORD_VOID));
    }
    return -1;
}
