#include "match/spelling.h"

#include "base/demangle.h"
#include "base/hash.h"

#include <xxhash.h>

enum { IS_WORD = 1, IS_IDENTIFIER = 2, MAX_LESSONS = 128, PAIR_BITS = 11 };

struct pgo_respellings {
    /* From an old word to a new one, or to NULL if it is gone. The hashes themselves serve as pointers. */
    GHashTable *replaced;
    GHashTable *preceded; /* from an old word to the scope that now encloses it */
    GHashTable *old_words, *new_words;
};

typedef PGO_VECTOR(uint64_t) word_vector;

static bool is_identifier(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static uint64_t word_of(const char *text, size_t len) {
    return XXH3_64bits(text, len) << 2 | IS_WORD | (is_identifier(*text) || len > 1 ? IS_IDENTIFIER : 0);
}

static void split(const char *text, bool identifiers_only, word_vector *words) {
    while (*text) {
        size_t len = 1;
        if (is_identifier(*text))
            while (is_identifier(text[len]))
                len++;
        if (identifiers_only ? is_identifier(*text) && !g_ascii_isdigit(*text) : *text != ' ' && *text != ':')
            PGO_PUSH(*words, word_of(text, len));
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
    const char *suffix = strstr(name->text, PGO_UNIQUE_SUFFIX);
    g_autofree char *stem = g_strndup(name->text, suffix ? (size_t)(suffix - name->text) : name->len);
    g_autofree char *full = pgo_demangle(stem, PGO_DEMANGLE_FULL),
                    *brief = pgo_demangle(stem, PGO_DEMANGLE_BRIEF);
    PGO_LOCAL(word_vector, words);
    split(full, false, &words);
    if (suffix)
        PGO_PUSH(words, word_of(suffix, strlen(suffix)));
    spelling.has_suffix = suffix;
    spelling.full = keep(arena, &words);
    split(brief, true, &words);
    spelling.path = keep(arena, &words);
    if (strstr(brief, "<...>")) {
        g_autofree char *qualified = pgo_demangle(stem, PGO_DEMANGLE_NAME_ONLY);
        split(qualified, false, &words);
        spelling.instance = keep(arena, &words);
    }
    return spelling;
}

struct pgo_respellings *pgo_respellings_create(void) {
    struct pgo_respellings *respellings = g_new(struct pgo_respellings, 1);
    *respellings = (struct pgo_respellings){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                                            g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return respellings;
}

void pgo_respellings_destroy(struct pgo_respellings *respellings) {
    if (!respellings)
        return;
    g_hash_table_unref(respellings->replaced);
    g_hash_table_unref(respellings->preceded);
    g_hash_table_unref(respellings->old_words);
    g_hash_table_unref(respellings->new_words);
    g_free(respellings);
}

void pgo_respellings_note(struct pgo_respellings *respellings, struct pgo_words name, bool is_new) {
    PGO_FOREACH (word, name)
        g_hash_table_add(is_new ? respellings->new_words : respellings->old_words, GSIZE_TO_POINTER(*word));
}

bool pgo_is_new_word(const struct pgo_respellings *respellings, uint64_t word) {
    return g_hash_table_contains(respellings->new_words, GSIZE_TO_POINTER(word));
}

struct lesson {
    uint64_t from, to; /* `to` is 0 for a scope that is gone */
    bool is_scope;     /* `to` has come before `from`, which stays */
};

typedef PGO_VECTOR(struct lesson) lesson_list;

/* A word that is in use on both sides was not renamed: it tells two functions, or two signatures, apart. */
static bool explain(const struct pgo_respellings *respellings, struct pgo_words old, struct pgo_words new,
                    lesson_list *lessons) {
    uint32_t i = 0, j = 0;
    while (i < old.len && j < new.len && lessons->len < MAX_LESSONS) {
        uint64_t from = old.at[i], to = new.at[j];
        bool is_gone = from != to && !pgo_is_new_word(respellings, from);
        bool is_novel = from != to && !g_hash_table_contains(respellings->old_words, GSIZE_TO_POINTER(to));
        if (from != to && !((is_gone || is_novel) && from & to & IS_IDENTIFIER))
            return false;
        if (from != to)
            PGO_PUSH(*lessons, (struct lesson){from, is_novel ? to : 0, !is_gone});
        i += is_gone || !is_novel;
        j += is_novel || !is_gone;
    }
    return i == old.len && j == new.len;
}

bool pgo_is_respelling(const struct pgo_respellings *respellings, struct pgo_words old,
                       struct pgo_words new) {
    PGO_LOCAL(lesson_list, lessons);
    return old.len && explain(respellings, old, new, &lessons);
}

bool pgo_respellings_learn(struct pgo_respellings *respellings, struct pgo_words old, struct pgo_words new) {
    PGO_LOCAL(lesson_list, lessons);
    bool is_news = false;
    if (!explain(respellings, old, new, &lessons))
        return false;
    PGO_FOREACH (lesson, lessons) {
        GHashTable *table = lesson->is_scope ? respellings->preceded : respellings->replaced;
        if (!g_hash_table_contains(table, GSIZE_TO_POINTER(lesson->from)))
            is_news =
                g_hash_table_insert(table, GSIZE_TO_POINTER(lesson->from), GSIZE_TO_POINTER(lesson->to));
    }
    return is_news;
}

struct pgo_words pgo_respell_words(const struct pgo_respellings *respellings, struct pgo_words old,
                                   struct pgo_arena *arena) {
    PGO_LOCAL(word_vector, words);
    PGO_FOREACH (word, old) {
        void *key = GSIZE_TO_POINTER(*word), *scope = g_hash_table_lookup(respellings->preceded, key), *new;
        if (!g_hash_table_lookup_extended(respellings->replaced, key, NULL, &new))
            new = key;
        if (scope)
            PGO_PUSH(words, GPOINTER_TO_SIZE(scope));
        if (new)
            PGO_PUSH(words, GPOINTER_TO_SIZE(new));
    }
    return keep(arena, &words);
}

static uint64_t chain(uint64_t hash, uint64_t word) {
    return pgo_scatter(hash << 7 | hash >> 57) + word;
}

uint64_t pgo_words_key(struct pgo_words words) {
    uint64_t key = 0;
    PGO_FOREACH (word, words)
        key = chain(key, *word);
    return key;
}

static size_t slot_of_pair(struct pgo_words words, uint32_t second) {
    return chain(chain(second ? words.at[second - 1] : 0, words.at[second]), 0) >> (64 - PAIR_BITS);
}

/* Pairs are counted in a small table by their hashes. Collisions make long names seem a little more alike. */
float pgo_words_likeness(struct pgo_words old, struct pgo_words new) {
    uint16_t counts[1 << PAIR_BITS] = {0};
    for (uint32_t i = 0; i < old.len; i++)
        counts[slot_of_pair(old, i)]++;
    uint32_t shared = 0;
    for (uint32_t i = 0; i < new.len; i++) {
        uint16_t *count = &counts[slot_of_pair(new, i)];
        shared += *count > 0;
        *count -= *count > 0;
    }
    return shared ? 2 * (float)shared / (float)(old.len + new.len) : 0;
}
