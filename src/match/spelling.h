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
    struct pgo_words full; /* the demangled name with its parameters, then any ".__uniq.N" suffix */
    struct pgo_words
        path; /* only the identifiers of its scopes and its own: the same in both of Rust's manglings */
    bool has_suffix;
};

struct pgo_spelling pgo_spelling_of(const struct pgo_name *name, struct pgo_arena *arena);

uint64_t pgo_word(const char *text, size_t len);

/* Words that are known to have replaced others, as when a type is renamed. */
struct pgo_respellings;

struct pgo_respellings *pgo_respellings_create(void);
void pgo_respellings_destroy(struct pgo_respellings *respellings);
PGO_DEFINE_OWNED(pgo_respellings)

/* The first replacement of a word stands. */
void pgo_respellings_add(struct pgo_respellings *respellings, uint64_t old, uint64_t new);

/* Learns from two names of one function, if they differ only word for word. */
void pgo_respellings_learn(struct pgo_respellings *respellings, struct pgo_spelling old,
                           struct pgo_spelling new);

/* A hash of the words; with `respellings`, of what they have become. */
uint64_t pgo_words_key(struct pgo_words words, const struct pgo_respellings *respellings);

/* From 0 to 1: the share of neighbouring pairs of words that the two have in common, after respelling. */
float pgo_words_likeness(struct pgo_words old, struct pgo_words new,
                         const struct pgo_respellings *respellings);
