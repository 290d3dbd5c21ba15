#include "match/roster.h"

#include "base/hash.h"
#include "base/sort.h"

enum {
    MAX_BUCKET = 48, /* a key that more newcomers share than this identifies none of them */
    CROWD = 2000,    /* possible pairs */
    NAMES_PER_TASK = 64,
};

static uint64_t make_key(enum pgo_key_kind kind, uint64_t value) {
    return value ? pgo_scatter(value) + kind : 0;
}

static uint64_t key_of_words(enum pgo_key_kind kind, const uint64_t *first, uint32_t count) {
    return make_key(kind, pgo_words_key((struct pgo_words){first, count}));
}

static void make_keys(struct pgo_party *party, const struct pgo_name *name, uint32_t line) {
    const struct pgo_outline *outline = party->outline;
    struct pgo_words full = party->spelling.full, path = party->spelling.path;
    uint64_t *keys = party->keys;
    keys[PGO_BY_NAME] = make_key(PGO_BY_NAME, name ? name->hash : 0);
    keys[PGO_BY_FULL] = key_of_words(PGO_BY_FULL, full.at, full.len);
    keys[PGO_BY_STEM] =
        key_of_words(PGO_BY_STEM, full.at, full.len - (full.len && party->spelling.has_suffix));
    keys[PGO_BY_PATH] = key_of_words(PGO_BY_PATH, path.at, path.len);
    keys[PGO_BY_LINE] = make_key(PGO_BY_LINE, line);
    keys[PGO_BY_BASE] = path.len ? key_of_words(PGO_BY_BASE, &path.at[path.len - 1], 1) : 0;
    keys[PGO_BY_CHECKSUM] = make_key(PGO_BY_CHECKSUM, outline->checksum);
    keys[PGO_BY_LENGTH] =
        outline->sites.len
            ? make_key(PGO_BY_LENGTH, outline->sites.at[outline->sites.len - 1].location.line_offset + 1ULL)
            : 0;
}

static void index_newcomers(struct pgo_roster *roster) {
    for (uint32_t i = 0; i < roster->newcomers.len; i++) {
        const struct pgo_party *newcomer = &roster->newcomers.at[i];
        for (enum pgo_key_kind kind = PGO_BY_NAME; kind < PGO_BY_CALLEE; kind++)
            PGO_PUSH(roster->index, (struct pgo_posting){newcomer->keys[kind], i});
        PGO_FOREACH (site, newcomer->outline->sites)
            PGO_FOREACH (callee, site->callees)
                PGO_PUSH(roster->index, (struct pgo_posting){make_key(PGO_BY_CALLEE, (*callee)->hash), i});
    }
    PGO_SORT_BY_KEY(posting, roster->index, posting->key);
    const struct pgo_posting *end = roster->index.at + roster->index.len;
    PGO_FILTER(posting, roster->index,
               posting->key && (posting + 1 == end || pgo_posting_compare(posting, posting + 1)));
}

struct spelling_job {
    struct pgo_roster *roster;
    struct pgo_arena *arenas; /* one for each worker */
};

/* The orphans come first. */
static struct pgo_error *spell_span(void *context, struct pgo_span span, unsigned worker) {
    const struct spelling_job *job = context;
    const struct pgo_roster *roster = job->roster;
    for (size_t i = span.first; i < span.end; i++) {
        const bool is_new = i >= roster->orphans.len;
        struct pgo_party *party =
            is_new ? &roster->newcomers.at[i - roster->orphans.len] : &roster->orphans.at[i];
        const struct pgo_outline *outline = party->outline;
        party->original = party->spelling = pgo_spelling_of(outline->name, &job->arenas[worker]);
        if (is_new)
            make_keys(party, outline->name, outline->declaration.line);
        else
            make_keys(party, outline->trail.likely_name, outline->trail.successor.line);
        memcpy(party->original_keys, party->keys, sizeof party->keys);
    }
    return NULL;
}

static void spell_parties(struct pgo_roster *roster, const struct pgo_parallel *parallel) {
    const unsigned workers = pgo_parallel_workers(parallel);
    g_autofree struct pgo_arena *arenas = g_new0(struct pgo_arena, workers);
    pgo_parallel_for_spans(parallel, NULL, (size_t)roster->orphans.len + roster->newcomers.len,
                           NAMES_PER_TASK, spell_span, &(struct spelling_job){roster, arenas});
    for (unsigned worker = 0; worker < workers; worker++)
        pgo_arena_adopt(&roster->arena, &arenas[worker]);
}

static void enrol(struct pgo_roster *roster, struct pgo_party *party, bool is_new) {
    g_hash_table_insert(roster->by_name, (void *)party->outline->name, party);
    pgo_respellings_note(roster->respellings, party->spelling.full, is_new);
}

void pgo_roster_init(struct pgo_roster *roster, struct pgo_glossary *glossary, const struct pgo_outlines *old,
                     const struct pgo_parallel *parallel) {
    *roster = (struct pgo_roster){.glossary = glossary,
                                  .respellings = pgo_respellings_create(),
                                  .by_name = g_hash_table_new(NULL, NULL)};
    PGO_FOREACH (outline, old->all)
        if (!glossary->successors[(*outline)->name->id])
            PGO_PUSH(roster->orphans, (struct pgo_party){.outline = *outline});
    PGO_FOREACH (outline, glossary->new->all)
        if (roster->orphans.len && glossary->is_newcomer[(*outline)->name->id])
            PGO_PUSH(roster->newcomers, (struct pgo_party){.outline = *outline});
    spell_parties(roster, parallel);
    PGO_FOREACH (party, roster->orphans)
        enrol(roster, party, false);
    PGO_FOREACH (party, roster->newcomers)
        enrol(roster, party, true);
    roster->is_crowded =
        !glossary->new->is_optimised && (size_t)roster->orphans.len * roster->newcomers.len > CROWD;
    index_newcomers(roster);
}

void pgo_roster_deinit(struct pgo_roster *roster) {
    pgo_respellings_destroy(roster->respellings);
    g_hash_table_unref(roster->by_name);
    PGO_FREE(roster->orphans);
    PGO_FREE(roster->newcomers);
    PGO_FREE(roster->index);
    pgo_arena_deinit(&roster->arena);
    pgo_arena_deinit(&roster->respelt);
}

struct pgo_party *pgo_roster_find(const struct pgo_roster *roster, const struct pgo_name *name) {
    return g_hash_table_lookup(roster->by_name, name);
}

struct pgo_postings pgo_roster_look_up(const struct pgo_roster *roster, uint64_t key) {
    struct pgo_postings bucket =
        pgo_postings_between((struct pgo_postings){roster->index.at, roster->index.len}, key, key);
    return bucket.len <= MAX_BUCKET ? bucket : (struct pgo_postings){0};
}

struct pgo_postings pgo_roster_callers(const struct pgo_roster *roster, const struct pgo_name *callee) {
    return pgo_roster_look_up(roster, make_key(PGO_BY_CALLEE, callee ? callee->hash : 0));
}

void pgo_roster_add_heir(struct pgo_roster *roster, struct pgo_party *orphan, struct pgo_party *newcomer) {
    const struct pgo_name *old = orphan->outline->name, *new = newcomer->outline->name;
    if (orphan->is_paired)
        roster->glossary->ancestors[new->id] = old;
    else
        roster->glossary->successors[old->id] = new;
    roster->glossary->is_newcomer[new->id] = false;
    orphan->is_paired = newcomer->is_paired = true;
}

void pgo_roster_pair(struct pgo_roster *roster, struct pgo_party *orphan, struct pgo_party *newcomer) {
    pgo_roster_add_heir(roster, orphan, newcomer);
    roster->lessons +=
        pgo_respellings_learn(roster->respellings, orphan->original.full, newcomer->spelling.full);
}

void pgo_roster_respell(struct pgo_roster *roster) {
    if (roster->applied_lessons == roster->lessons)
        return;
    roster->applied_lessons = roster->lessons;
    pgo_arena_reset(&roster->respelt);
    PGO_FOREACH (orphan, roster->orphans) {
        if (orphan->is_paired)
            continue;
        orphan->spelling.full =
            pgo_respell_words(roster->respellings, orphan->original.full, &roster->respelt);
        orphan->spelling.path =
            pgo_respell_words(roster->respellings, orphan->original.path, &roster->respelt);
        make_keys(orphan, orphan->outline->trail.likely_name, orphan->outline->trail.successor.line);
    }
}
