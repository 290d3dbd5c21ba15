#include "source/numbering.h"

#include "base/sort.h"

static struct pgo_text text_from(const struct pgo_tokens *tokens, const struct pgo_token *token) {
    return (struct pgo_text){tokens->text.at + token->offset, tokens->text.end};
}

static bool continues_directive(const struct pgo_token *token) {
    return token->in_directive && !token->starts_directive;
}

/* The number of `#line 7` or of a preprocessor's `# 7`; NULL for any other directive. */
static const struct pgo_token *number_of(const struct pgo_tokens *tokens, const struct pgo_token *hash) {
    const struct pgo_token *token = hash + 1;
    if (!continues_directive(token))
        return NULL;
    struct pgo_text word = pgo_token_spelling(tokens, token);
    token += pgo_text_skip(&word, "line") && word.at == word.end;
    return continues_directive(token) && g_ascii_isdigit(tokens->text.at[token->offset]) ? token : NULL;
}

/* Generators name a file as they were told to, so its folder says little. */
static bool names_file(struct pgo_text quoted, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    const size_t len = strlen(name);
    const char *end = *quoted.at == '"' ? memchr(quoted.at + 1, '"', pgo_text_len(quoted) - 1) : NULL;
    return end && (size_t)(end - quoted.at) > len && memcmp(end - len, name, len) == 0 &&
           (end - len - 1 == quoted.at || *(end - len - 1) == '/');
}

static void add_stretch(struct pgo_numbering *numbering, struct pgo_stretch stretch, bool is_own) {
    PGO_PUSH(numbering->all, stretch);
    if (is_own && stretch.first < stretch.end)
        PGO_PUSH(numbering->own, stretch);
}

void pgo_numbering_init(struct pgo_numbering *numbering, const struct pgo_tokens *tokens, const char *path) {
    *numbering = (struct pgo_numbering){0};
    struct pgo_stretch stretch = {.first = 1, .number = 1};
    bool is_own = true;
    PGO_FOREACH (token, *tokens) {
        const struct pgo_token *number = token->starts_directive ? number_of(tokens, token) : NULL;
        struct pgo_text digits = text_from(tokens, number ?: token);
        uint64_t value;
        if (!number || !pgo_text_decimal(&digits, &value) || value == 0 || value > INT32_MAX)
            continue;
        stretch.end = token->line;
        add_stretch(numbering, stretch, is_own);
        stretch = (struct pgo_stretch){.first = number->line + 1, .number = value};
        if (continues_directive(number + 1))
            is_own = names_file(text_from(tokens, number + 1), path);
    }
    stretch.end = UINT32_MAX;
    add_stretch(numbering, stretch, is_own);
    PGO_SORT_BY_KEY(each, numbering->own, each->number);
}

void pgo_numbering_deinit(struct pgo_numbering *numbering) {
    PGO_FREE(numbering->all);
    PGO_FREE(numbering->own);
}

uint32_t pgo_numbered_line(const struct pgo_numbering *numbering, uint32_t physical_line) {
    const struct pgo_stretch *stretch = PGO_FIND_LAST(each, numbering->all, each->first <= physical_line);
    return stretch ? stretch->number + (physical_line - stretch->first) : 0;
}

uint32_t pgo_physical_line(const struct pgo_numbering *numbering, uint32_t number) {
    const struct pgo_stretch *stretch = PGO_FIND_LAST(each, numbering->own, each->number <= number);
    return stretch && number - stretch->number < stretch->end - stretch->first
               ? stretch->first + (number - stretch->number)
               : 0;
}
