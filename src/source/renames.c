#include "source/renames.h"

enum { MIN_VOTES = 2, SUSPECT_WORDS = 1024 };

/* Words are counted in a census. The value of an entry is the word that has replaced it, or that it replaced.
 */

struct sighting {
    const struct pgo_statement *statement;
    const struct pgo_tokens *tokens;
};

struct finder {
    struct pgo_census words;
    uint64_t suspects[SUSPECT_WORDS];      /* a filter: a bit for each identifier that could win a vote */
    PGO_VECTOR(struct sighting) sightings; /* of statements with identifiers that the other side lacks */
    struct pgo_candidates candidates;      /* their items count the sightings from 1 */
    struct pgo_names *names;
    GHashTable *renamed;
};

static void count_identifiers(struct pgo_census *words, enum pgo_side side, const struct pgo_unit *unit) {
    PGO_FOREACH (statement, unit->statements)
        for (uint32_t i = 0; i < statement->len; i++)
            if (pgo_word_is_identifier(statement->tokens[i].word))
                pgo_census_add(words, statement->tokens[i].word, side);
}

static bool is_suspect(const struct finder *finder, uint32_t word) {
    return finder->suspects[word / 64 % SUSPECT_WORDS] >> word % 64 & 1;
}

/* Returns whether both sides have suspects. */
static bool list_suspects(struct finder *finder) {
    const struct pgo_census *words = &finder->words;
    bool found[PGO_SIDES] = {false};

    for (const struct pgo_census_entry *entry = words->slots; entry < words->slots + words->slot_count;
         entry++) {
        enum pgo_side side = entry->counts[PGO_OLD] ? PGO_OLD : PGO_NEW;
        if (entry->counts[side] >= MIN_VOTES && !entry->counts[!side]) {
            finder->suspects[entry->key / 64 % SUSPECT_WORDS] |= 1ULL << entry->key % 64;
            found[side] = true;
        }
    }
    return found[PGO_OLD] && found[PGO_NEW];
}

static bool has_suspect(const struct finder *finder, const struct pgo_statement *statement) {
    bool found = false;
    for (uint32_t i = 0; i < statement->len; i++)
        found |= is_suspect(finder, statement->tokens[i].word);
    return found;
}

/* The identifiers of an unchanged function are on both sides. */
static void count_survivors(struct finder *finder, const struct pgo_definition *definition) {
    for (const struct pgo_token *token = definition->first; token < definition->close; token++)
        if (is_suspect(finder, token->word) && pgo_word_is_identifier(token->word)) {
            pgo_census_add(&finder->words, token->word, PGO_OLD);
            pgo_census_add(&finder->words, token->word, PGO_NEW);
        }
}

static bool is_one_sided(const struct pgo_census *words, uint32_t word) {
    if (!pgo_word_is_identifier(word))
        return false;
    const struct pgo_census_entry *entry = pgo_census_find(words, word);
    return !entry->counts[PGO_OLD] || !entry->counts[PGO_NEW];
}

/* Keys each statement by its hash with the one-sided identifiers masked. */
static void offer_statements(struct finder *finder, enum pgo_side side, const struct pgo_unit *unit) {
    PGO_FOREACH (statement, unit->statements) {
        if (!has_suspect(finder, statement))
            continue;
        uint64_t hash = 0;
        bool has_masks = false;
        for (uint32_t i = 0; i < statement->len; i++) {
            uint32_t word = statement->tokens[i].word;
            bool is_masked = is_one_sided(&finder->words, word);
            hash = pgo_mix(hash, is_masked ? 0 : word);
            has_masks |= is_masked;
        }
        if (has_masks) {
            PGO_PUSH(finder->sightings, (struct sighting){statement, &unit->document->tokens});
            pgo_candidates_add(&finder->candidates, side, hash, GUINT_TO_POINTER(finder->sightings.len));
        }
    }
}

static const struct pgo_name *name_at(const struct finder *finder, const struct sighting *sighting,
                                      uint32_t index) {
    struct pgo_text text = pgo_token_spelling(sighting->tokens, &sighting->statement->tokens[index]);
    return pgo_names_intern(finder->names, text.at, pgo_text_len(text));
}

/* Returns whether a rename has won. */
static bool vote(struct finder *finder, struct pgo_census *votes, const struct sighting *old,
                 const struct sighting *new) {
    bool has_winner = false;
    for (uint32_t i = 0; i < MIN(old->statement->len, new->statement->len); i++) {
        uint32_t old_word = old->statement->tokens[i].word, new_word = new->statement->tokens[i].word;
        if (old_word == new_word)
            continue;
        struct pgo_census_entry *from = pgo_census_find(&finder->words, old_word);
        struct pgo_census_entry *to = pgo_census_find(&finder->words, new_word);
        uint32_t count =
            pgo_census_add(votes, pgo_mix(pgo_mix(0, old_word), new_word), PGO_OLD)->counts[PGO_OLD];
        if (count < MIN_VOTES || 2 * count <= from->counts[PGO_OLD] || 4 * count <= to->counts[PGO_NEW] ||
            from->value || to->value)
            continue;
        from->value = new_word;
        to->value = old_word;
        has_winner = true;
        if (finder->renamed)
            g_hash_table_insert(finder->renamed, (void *)name_at(finder, old, i),
                                (void *)name_at(finder, new, i));
    }
    return has_winner;
}

static bool elect(struct finder *finder) {
    PGO_GUARD(pgo_census_deinit) struct pgo_census votes = {0};
    bool has_winner = false;
    pgo_candidates_pair(&finder->candidates, PGO_IF_AS_MANY);
    PGO_FOREACH (pair, finder->candidates.sides[PGO_OLD])
        has_winner |= vote(finder, &votes, &finder->sightings.at[GPOINTER_TO_UINT(pair->item) - 1],
                           &finder->sightings.at[GPOINTER_TO_UINT(pair->match) - 1]);
    return has_winner;
}

static void rewrite(const struct finder *finder, struct pgo_unit *unit) {
    struct pgo_token *tokens = unit->document->tokens.at;
    bool has_changed = false;
    PGO_FOREACH (statement, unit->statements) {
        struct pgo_token *first = tokens + (statement->tokens - tokens);
        for (struct pgo_token *token = first; token < first + statement->len; token++) {
            uint32_t word =
                is_suspect(finder, token->word) ? pgo_census_find(&finder->words, token->word)->value : 0;
            token->word = word ?: token->word;
            has_changed |= word != 0;
        }
    }
    if (has_changed)
        pgo_statements_summarise(unit->statements);
}

void pgo_apply_renames(const pgo_unit_list units[PGO_SIDES], struct pgo_names *names, GHashTable *renamed) {
    struct finder finder = {.names = names, .renamed = renamed};
    pgo_census_reserve(&finder.words, 0);
    for (enum pgo_side side = 0; side < PGO_SIDES; side++)
        PGO_FOREACH (unit, units[side])
            count_identifiers(&finder.words, side, *unit);
    bool has_suspects = list_suspects(&finder);
    PGO_FOREACH (unit, units[PGO_OLD])
        if ((*unit)->is_unchanged && has_suspects)
            count_survivors(&finder, &(*unit)->definition);
    for (enum pgo_side side = 0; side < PGO_SIDES && has_suspects; side++)
        PGO_FOREACH (unit, units[side])
            offer_statements(&finder, side, *unit);
    if (elect(&finder))
        PGO_FOREACH (unit, units[PGO_OLD])
            rewrite(&finder, *unit);

    pgo_candidates_deinit(&finder.candidates);
    PGO_FREE(finder.sightings);
    pgo_census_deinit(&finder.words);
}
