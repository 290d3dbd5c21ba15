/* The tokens of C, C++ and Rust, as far as a diff needs them. Any bytes are accepted. */
#pragma once

#include "base/hash.h"
#include "base/text.h"
#include "base/vector.h"

/* A token's word stands for its text: the characters of punctuation, a keyword's number, or a hash. */
enum {
    PGO_WORD_ARROW = '-' << 8 | '>',
    PGO_WORD_FAT_ARROW = '=' << 8 | '>',
    PGO_WORD_SCOPE = ':' << 8 | ':',
    PGO_WORD_SPARE_BRACKET = '(' << 8 | ')', /* one that a second branch of an #if would leave unbalanced */
    PGO_WORD_LITERALS = 1 << 30,             /* with 30 bits of hash; identifiers have the top bit and 31 */
};

enum pgo_keyword {
    PGO_WORD_CASE = 1 << 16,
    PGO_WORD_CATCH,
    PGO_WORD_CLASS,
    PGO_WORD_DEFAULT,
    PGO_WORD_DO,
    PGO_WORD_ELSE,
    PGO_WORD_ENUM,
    PGO_WORD_FN,
    PGO_WORD_FOR,
    PGO_WORD_IF,
    PGO_WORD_NAMESPACE,
    PGO_WORD_OPERATOR,
    PGO_WORD_REQUIRES,
    PGO_WORD_STRUCT,
    PGO_WORD_SWITCH,
    PGO_WORD_TEMPLATE,
    PGO_WORD_UNION,
    PGO_WORD_VOID,
    PGO_WORD_WHERE,
    PGO_WORD_WHILE,
};

static inline bool pgo_word_is_identifier(uint32_t word) {
    return word >> 31;
}

/* Identifiers and literals tell code apart. Keywords and punctuation are everywhere. */
static inline bool pgo_word_is_telling(uint32_t word) {
    return word >= PGO_WORD_LITERALS;
}

/* Extends the hash of a sequence. */
static inline uint64_t pgo_mix(uint64_t hash, uint64_t next) {
    return pgo_scatter((hash << 23 | hash >> 41) + next + 1);
}

struct pgo_token {
    uint32_t word;
    uint32_t offset;
    uint32_t line : 29;
    uint32_t starts_line : 1;
    uint32_t in_directive : 1;
    uint32_t starts_directive : 1;
};

enum { PGO_MAX_SOURCE_SIZE = (1 << 29) - 2 };

struct pgo_tokens {
    struct pgo_token *at; /* followed by one whose word and line are 0 */
    uint32_t len, capacity;
    PGO_VECTOR(uint32_t) line_offsets; /* of line 1 first */
    struct pgo_text text;              /* borrowed */
    bool is_rust;
};

void pgo_tokens_init(struct pgo_tokens *tokens, struct pgo_text text, bool is_rust);
void pgo_tokens_deinit(struct pgo_tokens *tokens);

/* In bytes, from 1. */
static inline uint32_t pgo_token_column(const struct pgo_tokens *tokens, const struct pgo_token *token) {
    return token->offset - tokens->line_offsets.at[token->line - 1] + 1;
}

/* The first token at or after a place, or the one that follows the last. */
const struct pgo_token *pgo_tokens_from(const struct pgo_tokens *tokens, uint32_t line, uint32_t column);

/* The text of an identifier or keyword. */
struct pgo_text pgo_token_spelling(const struct pgo_tokens *tokens, const struct pgo_token *token);
