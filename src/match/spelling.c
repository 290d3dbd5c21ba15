#include "match/spelling.h"

#include "base/demangle.h"

#include <xxhash.h>

#define UNIQUE_SUFFIX ".__uniq."

struct pgo_respellings {
    GHashTable *words; /* the hashes themselves serve as pointers */
};

typedef PGO_VECTOR(uint64_t) word_vector;

uint64_t pgo_word(const char *text, size_t len) {
    return XXH3_64bits(text, len) | 1;
}

static bool is_identifier(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static void split(const char *text, bool identifiers_only, word_vector *words) {
    while (*text) {
        size_t len = 1;
        while (is_identifier(text[len - 1]) && is_identifier(text[len]))
            len++;
        if (identifiers_only ? is_identifier(*text) && !g_ascii_isdigit(*text) : *text != ' ')
            PGO_PUSH(*words, pgo_word(text, len));
        text += len;
    }
}

static struct pgo_words keep(struct pgo_arena *arena, word_vector *words) {
    struct pgo_words kept = {pgo_arena_copy(arena, words->at, words->len * sizeof *words->at), words->len};
    words->len = 0;
    return kept;
}

struct pgo_spelling pgo_spelling_of(const struct pgo_name *name, struct pgo_arena *arena) {
    struct pgo_spelling spelling = {0};
    if (name->is_guid)
        return spelling;
    const char *suffix = strstr(name->text, UNIQUE_SUFFIX);
    g_autofree char *stem = g_strndup(name->text, suffix ? (size_t)(suffix - name->text) : name->len);
    g_autofree char *full = pgo_demangle(stem, PGO_DEMANGLE_FULL),
                    *brief = pgo_demangle(stem, PGO_DEMANGLE_BRIEF);
    PGO_GUARD(g_autoptr_cleanup_generic_gfree) word_vector words = {0};
    split(full, false, &words);
    if (suffix)
        PGO_PUSH(words, pgo_word(suffix, strlen(suffix)));
    spelling.has_suffix = suffix;
    spelling.full = keep(arena, &words);
    split(brief, true, &words);
    spelling.path = keep(arena, &words);
    return spelling;
}

struct pgo_respellings *pgo_respellings_create(void) {
    struct pgo_respellings *respellings = g_new(struct pgo_respellings, 1);
    respellings->words = g_hash_table_new(NULL, NULL);
    return respellings;
}

void pgo_respellings_destroy(struct pgo_respellings *respellings) {
    if (respellings)
        g_hash_table_unref(respellings->words);
    g_free(respellings);
}

void pgo_respellings_add(struct pgo_respellings *respellings, uint64_t old, uint64_t new) {
    if (!g_hash_table_contains(respellings->words, GSIZE_TO_POINTER(old)))
        g_hash_table_insert(respellings->words, GSIZE_TO_POINTER(old), GSIZE_TO_POINTER(new));
}

static bool contains(struct pgo_words words, uint64_t word) {
    PGO_FOREACH (other, words)
        if (*other == word)
            return true;
    return false;
}

void pgo_respellings_learn(struct pgo_respellings *respellings, struct pgo_spelling old,
                           struct pgo_spelling new) {
    enum { MAX_CHANGES = 16 };
    for (uint32_t i = 0, changes = 0;
         old.full.len == new.full.len && i < old.full.len && changes < MAX_CHANGES; i++) {
        uint64_t from = old.full.at[i], to = new.full.at[i];
        changes += from != to;
        /* A word that the other name still has is part of a changed signature, not of a renaming. */
        if (from != to && !contains(new.full, from) && !contains(old.full, to))
            pgo_respellings_add(respellings, from, to);
    }
}

static uint64_t respell(uint64_t word, const struct pgo_respellings *respellings) {
    return GPOINTER_TO_SIZE(respellings ? g_hash_table_lookup(respellings->words, GSIZE_TO_POINTER(word))
                                        : NULL)
               ?: word;
}

static uint64_t chain(uint64_t hash, uint64_t word) {
    return (hash << 7 | hash >> 57) * 0x9e3779b97f4a7c15 + word;
}

uint64_t pgo_words_key(struct pgo_words words, const struct pgo_respellings *respellings) {
    uint64_t key = 0;
    PGO_FOREACH (word, words)
        key = chain(key, respell(*word, respellings));
    return key;
}

static int ascending(const void *left, const void *right) {
    return PGO_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void list_pairs(struct pgo_words words, const struct pgo_respellings *respellings,
                       word_vector *pairs) {
    uint64_t previous = 0;
    PGO_FOREACH (word, words) {
        uint64_t current = respell(*word, respellings);
        PGO_PUSH(*pairs, chain(previous, current));
        previous = current;
    }
    PGO_SORT(*pairs, ascending);
}

float pgo_words_likeness(struct pgo_words old, struct pgo_words new,
                         const struct pgo_respellings *respellings) {
    PGO_GUARD(g_autoptr_cleanup_generic_gfree) word_vector a = {0}, b = {0};
    list_pairs(old, respellings, &a);
    list_pairs(new, NULL, &b);
    uint32_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a.len && j < b.len;) {
        int order = PGO_COMPARE(a.at[i], b.at[j]);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return shared ? 2 * (float)shared / (float)(a.len + b.len) : 0;
}
