#include "source/token.h"

#include "source/branches.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { C = 1, RUST = 2, KEYWORD_SLOTS = 1024, MAX_RAW_DELIMITER = 16 };

/* In the order of enum pgo_keyword. The rest are too common to tell code apart, or
 * precede a parenthesis without naming a function. */
static const struct {
    const char *text;
    unsigned languages;
} keywords[] = {
    {"case", C},          {"catch", C},        {"class", C},    {"default", C},       {"do", C},
    {"else", C | RUST},   {"enum", C | RUST},  {"fn", RUST},    {"for", C | RUST},    {"if", C | RUST},
    {"namespace", C},     {"operator", C},     {"requires", C}, {"struct", C | RUST}, {"switch", C},
    {"template", C},      {"union", C},        {"void", C},     {"where", RUST},      {"while", C | RUST},
    {"__attribute__", C}, {"__declspec", C},   {"alignas", C},  {"as", RUST},         {"auto", C},
    {"bool", C | RUST},   {"break", C | RUST}, {"char", C},     {"const", C | RUST},  {"continue", C | RUST},
    {"decltype", C},      {"double", C},       {"explicit", C}, {"float", C},         {"goto", C},
    {"impl", RUST},       {"in", RUST},        {"int", C},      {"let", RUST},        {"long", C},
    {"loop", RUST},       {"match", RUST},     {"mut", RUST},   {"noexcept", C},      {"pub", RUST},
    {"return", C | RUST}, {"self", RUST},      {"sizeof", C},   {"static", C | RUST}, {"this", C},
    {"throw", C},         {"unsigned", C},
};

struct lexer {
    struct pgo_tokens *tokens;
    const char *end;
    struct {
        uint32_t hash, word;
    } keywords[KEYWORD_SLOTS];
};

static inline bool is_word_byte(char c) {
    static const bool table[256] = {['$'] = true, ['0' ... '9'] = true, ['A' ... 'Z'] = true,
                                    ['_'] = true, ['a' ... 'z'] = true, [128 ... 255] = true};
    return table[(uint8_t)c];
}

static inline const char *skip_word(const char *at, const char *end) {
    while (at < end && is_word_byte(*at))
        at++;
    return at;
}

static inline uint32_t hash_identifier(const char *at, size_t len) {
    return (uint32_t)XXH3_64bits(at, len) | 1U << 31;
}

static inline size_t keyword_slot(const struct lexer *lexer, uint32_t hash) {
    size_t slot = hash % KEYWORD_SLOTS;
    while (lexer->keywords[slot].hash && lexer->keywords[slot].hash != hash)
        slot = (slot + 1) % KEYWORD_SLOTS;
    return slot;
}

static void learn_keywords(struct lexer *lexer, unsigned language) {
    for (uint32_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (!(keywords[i].languages & language))
            continue;
        uint32_t hash = hash_identifier(keywords[i].text, strlen(keywords[i].text));
        size_t slot = keyword_slot(lexer, hash);
        lexer->keywords[slot].hash = hash;
        lexer->keywords[slot].word = PGO_WORD_CASE + i;
    }
}

static inline char peek(const struct lexer *lexer, const char *at) {
    return *(at < lexer->end ? at : "");
}

static inline void start_line(struct lexer *lexer, const char *at) {
    PGO_PUSH(lexer->tokens->line_offsets, at - lexer->tokens->text.at);
}

static void count_lines(struct lexer *lexer, const char *at, const char *end) {
    while ((at = memchr(at, '\n', end - at)))
        start_line(lexer, ++at);
}

/* Whether a backslash joins the next line to the one that ends at `newline`. */
static bool is_continued(const struct lexer *lexer, const char *newline) {
    const char *start = lexer->tokens->text.at;
    while (newline > start && pgo_is_blank(newline[-1]))
        newline--;
    return !lexer->tokens->is_rust && newline > start && newline[-1] == '\\';
}

/* Each skip function returns the end of what it skips, or the end of the text if that is left open. */

static const char *skip_line_comment(struct lexer *lexer, const char *at) {
    while ((at = memchr(at, '\n', lexer->end - at)) && is_continued(lexer, at))
        start_line(lexer, ++at);
    return at ?: lexer->end;
}

static const char *skip_block_comment(struct lexer *lexer, const char *start) {
    const char *at = start + 2, *unread = at;
    for (unsigned depth = 1; depth && (at = memchr(at, '/', lexer->end - at)); at++) {
        if (at > unread && at[-1] == '*') {
            depth--;
        } else if (lexer->tokens->is_rust && peek(lexer, at + 1) == '*') {
            depth++;
            unread = ++at + 1;
        }
    }
    at = at ?: lexer->end;
    count_lines(lexer, start, at);
    return at;
}

/* In C a quote left open ends with its line: apostrophes are common in #error and under #if 0. */
static const char *skip_quoted(const struct lexer *lexer, const char *at) {
    for (char quote = *at++; at < lexer->end; at++) {
        if (*at == quote)
            return at + 1;
        if (*at == '\n' && !lexer->tokens->is_rust && !is_continued(lexer, at))
            break;
        if (*at == '\\' && at + 1 < lexer->end)
            at++;
    }
    return at;
}

/* 'a' and '\n' are characters, and 'a is a lifetime or a label. */
static const char *skip_rust_apostrophe(const struct lexer *lexer, const char *at) {
    if (!is_word_byte(peek(lexer, at + 1)))
        return skip_quoted(lexer, at);
    at = skip_word(at + 1, lexer->end);
    return at + (peek(lexer, at) == '\'');
}

static const char *skip_number(const struct lexer *lexer, const char *at) {
    for (;; at++) {
        at = skip_word(at, lexer->end);
        char next = peek(lexer, at);
        bool is_separator = next == '\'' && !lexer->tokens->is_rust;
        if (!(next == '.' && g_ascii_isdigit(peek(lexer, at + 1))) &&
            !(is_separator && g_ascii_isxdigit(peek(lexer, at + 1))))
            return at;
    }
}

static bool is_one_of(struct pgo_text word, const char *const *choices) {
    for (; *choices; choices++)
        if (strlen(*choices) == pgo_text_len(word) && memcmp(*choices, word.at, pgo_text_len(word)) == 0)
            return true;
    return false;
}

/* R"x(...)x" or r#"..."#. NULL if `prefix` does not start one. */
static const char *skip_raw_string(const struct lexer *lexer, struct pgo_text prefix) {
    struct pgo_text rest = {prefix.end, lexer->end};
    g_autofree char *closer = NULL;
    if (lexer->tokens->is_rust) {
        while (peek(lexer, rest.at) == '#')
            rest.at++;
        int hashes = (int)(rest.at - prefix.end);
        if (!is_one_of(prefix, (const char *[]){"r", "br", "cr", NULL}) || !pgo_text_skip(&rest, "\""))
            return NULL;
        closer = g_strdup_printf("\"%.*s", hashes, prefix.end);
    } else {
        if (!is_one_of(prefix, (const char *[]){"R", "LR", "uR", "UR", "u8R", NULL}) ||
            !pgo_text_skip(&rest, "\""))
            return NULL;
        const char *open = memchr(rest.at, '(', MIN(pgo_text_len(rest), MAX_RAW_DELIMITER + 1));
        if (!open)
            return NULL;
        closer = g_strdup_printf(")%.*s\"", (int)(open - rest.at), rest.at);
    }
    return pgo_text_skip_past(&rest, closer) ? rest.at : rest.end;
}

/* Blanks at the ends of a literal's lines are left out, so that CRLF changes nothing. */
static uint32_t read_literal(struct lexer *lexer, struct pgo_text rest) {
    count_lines(lexer, rest.at, rest.end);
    uint64_t hash = 0;
    for (struct pgo_text line; pgo_text_next_line(&rest, &line);)
        hash = pgo_mix(hash, XXH3_64bits(line.at, pgo_text_len(line)));
    return (uint32_t)(hash >> 34) | PGO_WORD_LITERALS;
}

/* `>>` stays two tokens, since it may close two templates. */
static inline bool is_operator_pair(char first, char second) {
    switch (second) {
    case '=':
        return first && strchr("=!<>+-*/%&|^", first);
    case '>':
        return first == '-' || first == '=';
    case ':':
    case '&':
    case '|':
    case '+':
    case '-':
    case '<':
        return first == second;
    default:
        return false;
    }
}

/* Returns the end of the token at `at`. */
static inline const char *read_token(struct lexer *lexer, const char *at, uint32_t *word) {
    const char *end;
    if (g_ascii_isdigit(*at)) {
        end = skip_number(lexer, at);
    } else if (is_word_byte(*at)) {
        const char *word_end = skip_word(at, lexer->end);
        char next = peek(lexer, word_end);
        end = next == '"' || next == '#' ? skip_raw_string(lexer, (struct pgo_text){at, word_end}) : NULL;
        if (!end) {
            uint32_t hash = hash_identifier(at, word_end - at);
            *word = lexer->keywords[keyword_slot(lexer, hash)].word ?: hash;
            return word_end;
        }
    } else if (*at == '\'' && lexer->tokens->is_rust) {
        end = skip_rust_apostrophe(lexer, at);
    } else if (*at == '\'' || *at == '"') {
        end = skip_quoted(lexer, at);
    } else {
        bool is_pair = is_operator_pair(*at, peek(lexer, at + 1));
        *word = is_pair ? *at << 8 | at[1] : *at;
        return at + 1 + is_pair;
    }
    *word = read_literal(lexer, (struct pgo_text){at, end});
    return end;
}

static void read_tokens(struct lexer *lexer) {
    struct pgo_tokens *tokens = lexer->tokens;
    bool in_directive = false, at_line_start = true;
    uint32_t previous_line = 0;
    for (const char *at = tokens->text.at; at < lexer->end;) {
        if (*at == '\n') {
            if (!is_continued(lexer, at)) {
                in_directive = false;
                at_line_start = true;
            }
            start_line(lexer, ++at);
        } else if ((uint8_t)*at <= ' ' || *at == '\\') {
            do
                at++;
            while (peek(lexer, at) == ' ');
        } else if (*at == '/' && peek(lexer, at + 1) == '/') {
            at = skip_line_comment(lexer, at);
        } else if (*at == '/' && peek(lexer, at + 1) == '*') {
            at = skip_block_comment(lexer, at);
        } else {
            bool starts_directive = *at == '#' && at_line_start && !tokens->is_rust;
            in_directive |= starts_directive;
            at_line_start = false;
            uint32_t word, offset = at - tokens->text.at, line = tokens->line_offsets.len;
            at = read_token(lexer, at, &word);
            PGO_PUSH(*tokens, (struct pgo_token){word, offset, line, line != previous_line, in_directive,
                                                 starts_directive});
            previous_line = line;
        }
    }
}

void pgo_tokens_init(struct pgo_tokens *tokens, struct pgo_text text, bool is_rust) {
    *tokens = (struct pgo_tokens){.text = text, .is_rust = is_rust};
    struct lexer lexer = {.tokens = tokens, .end = text.end};
    learn_keywords(&lexer, is_rust ? RUST : C);
    PGO_RESERVE(*tokens, pgo_text_len(text) / 6);
    start_line(&lexer, text.at);
    read_tokens(&lexer);
    PGO_PUSH(*tokens, (struct pgo_token){0});
    tokens->len--;
    pgo_balance_branches(tokens);
}

void pgo_tokens_deinit(struct pgo_tokens *tokens) {
    PGO_FREE(tokens->line_offsets);
    PGO_FREE(*tokens);
}

const struct pgo_token *pgo_tokens_from(const struct pgo_tokens *tokens, uint32_t line, uint32_t column) {
    return tokens->at + PGO_PARTITION_POINT(token, *tokens,
                                            token->line < line || (token->line == line &&
                                                                   pgo_token_column(tokens, token) < column));
}

struct pgo_text pgo_token_spelling(const struct pgo_tokens *tokens, const struct pgo_token *token) {
    const char *at = tokens->text.at + token->offset;
    return (struct pgo_text){at, skip_word(at, tokens->text.end)};
}
