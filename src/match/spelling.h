/* Linkage names taken apart into identifiers, to tell how alike two of them are. */
#pragma once

#include "base/names.h"
#include "base/vector.h"

/* Hashes of identifiers, and of the punctuation between them. */
struct pgo_words {
    const uint64_t *at;
    uint32_t len;
};

/* All are empty for a name that is known only by its hash. */
struct pgo_spelling {
    struct pgo_words full;     /* the demangled name with its parameters, then any ".__uniq.N" suffix */
    struct pgo_words path;     /* only its scopes and its identifier: the same in both of Rust's manglings */
    struct pgo_words instance; /* of a template only: the name with its arguments, but without parameters */
    bool has_suffix;
};

struct pgo_spelling pgo_spelling_of(const struct pgo_name *name, struct pgo_arena *arena);

/* 0 if there are no words. */
uint64_t pgo_words_key(struct pgo_words words);

/* From 0 to 1: the share of neighbouring pairs of words that the two have in common. */
float pgo_words_likeness(struct pgo_words old, struct pgo_words new);

/* What is known of identifiers that were replaced, as when a type is renamed, and of scopes that came or
 * went. */
struct pgo_respellings;

struct pgo_respellings *pgo_respellings_create(void);
void pgo_respellings_destroy(struct pgo_respellings *respellings);
PGO_DEFINE_OWNED(pgo_respellings)

/* Every name in question has to be noted before any two are compared. */
void pgo_respellings_note(struct pgo_respellings *respellings, struct pgo_words name, bool is_new);

bool pgo_is_new_word(const struct pgo_respellings *respellings, uint64_t word);

/* Whether two names differ in nothing but such changes. */
bool pgo_is_respelling(const struct pgo_respellings *respellings, struct pgo_words old, struct pgo_words new);

/* Learns from two such names of one function, and tells whether that was news. A word's first lesson stands.
 */
bool pgo_respellings_learn(struct pgo_respellings *respellings, struct pgo_words old, struct pgo_words new);

/* What old words would be now. */
struct pgo_words pgo_respell_words(const struct pgo_respellings *respellings, struct pgo_words old,
                                   struct pgo_arena *arena);
