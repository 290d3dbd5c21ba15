/* Code as a tree of statements, which layout and optional braces do not change.
 *
 * A header such as `if (x)`, `else`, `case 1:` or `Some(x) =>` is a statement, and those that it governs are
 * its children. An `else` is the next sibling of its `if`. A tree is an array, each parent before its
 * children. */
#pragma once

#include "source/token.h"

/* Tables and huge expressions are cut into pieces of at least this many tokens, at a comma if there is one.
 */
enum { PGO_LONG_STATEMENT = 64 };

struct pgo_statement {
    const struct pgo_token *tokens;
    const struct pgo_token *open, *close; /* the braces around its children, or NULL */
    struct pgo_statement *partner;        /* the same statement in the other tree, once it is found */
    uint64_t hash;                        /* of its own tokens */
    uint64_t body_hash;                   /* of its descendants */
    uint64_t words, body_words;           /* a bit for each telling word of the same two */
    uint32_t len;
    uint32_t size;                   /* of its subtree, in statements */
    uint32_t to_parent, to_previous; /* distances backwards; 0 if there is none */
    uint32_t weight, tree_weight; /* how unlikely it is, and its subtree is, to be written twice by chance */
};

typedef PGO_VECTOR(struct pgo_statement) pgo_statements;

/* Appends the statements from `first` up to `end` as descendants of the root, which `tree` already holds. */
void pgo_statements_parse(pgo_statements *tree, const struct pgo_token *first, const struct pgo_token *end,
                          bool is_rust);

/* Computes sizes, hashes and weights: after parsing, and again whenever words have changed. */
void pgo_statements_summarise(pgo_statements tree);

static inline uint64_t pgo_statement_tree_hash(const struct pgo_statement *statement) {
    return pgo_mix(statement->hash, statement->body_hash);
}

/* Its first word, past the `else` of `else if`; 0 for a bare block. */
static inline uint32_t pgo_statement_keyword(const struct pgo_statement *statement) {
    return statement->len
               ? statement->tokens[statement->len > 1 && statement->tokens->word == PGO_WORD_ELSE].word
               : 0;
}

static inline bool pgo_statement_is_case(const struct pgo_statement *statement) {
    return pgo_statement_keyword(statement) == PGO_WORD_CASE;
}

/* Each of these is NULL if there is none. */

static inline struct pgo_statement *pgo_statement_parent(struct pgo_statement *statement) {
    return statement->to_parent ? statement - statement->to_parent : NULL;
}

static inline struct pgo_statement *pgo_statement_first_child(struct pgo_statement *statement) {
    return statement->size > 1 ? statement + 1 : NULL;
}

static inline struct pgo_statement *pgo_statement_previous(struct pgo_statement *statement) {
    return statement->to_previous ? statement - statement->to_previous : NULL;
}

static inline struct pgo_statement *pgo_statement_next(struct pgo_statement *statement) {
    const struct pgo_statement *parent = pgo_statement_parent(statement);
    return parent && statement->to_parent + statement->size < parent->size ? statement + statement->size
                                                                           : NULL;
}
