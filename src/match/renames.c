#include "match/renames.h"

#include "match/align.h"
#include "match/site_index.h"
#include "match/spelling.h"

#include <math.h>

enum {
    MAX_BUCKET = 48, /* a key that more newcomers share than this identifies none of them */
    MAX_SITE_CALLEES = 8,
    CALLEES_TRIED = 6,
    MAX_SIZE_RATIO = 6,
    SMALL_FUNCTION = 16, /* sites */
};

/* A pair has to lead each rival for either function by this much. */
static const float MARGIN = 0.02F;

/* Ways to look newcomers up. The first few are telling, and give few candidates. */
enum key_kind { BY_NAME, BY_FULL, BY_STEM, BY_PATH, BY_LINE, BY_BASE, BY_CHECKSUM, BY_LENGTH, BY_CALLEE };

struct party {
    const struct pgo_outline *outline;
    struct pgo_spelling spelling;
    bool is_paired;
    uint32_t observed_calls; /* of an orphan */
    float best, second;      /* the ranks of its proposals in this round */
};

struct proposal {
    struct party *orphan, *newcomer;
    uint32_t calls; /* that went to the orphan and now go to the newcomer */
    bool is_compared, has_bodies;
    float similarity;
    uint32_t shared_calls;
    float rank; /* 0 if it is not acceptable */
};

struct pgo_rename_finder {
    struct pgo_glossary *glossary;
    struct pgo_rename_thresholds thresholds;
    struct pgo_arena arena;
    struct pgo_respellings *respellings;
    PGO_VECTOR(struct party) orphans, newcomers;
    GHashTable *party_of_name;
    PGO_VECTOR(struct pgo_posting) index; /* `site` is the number of a newcomer */
    GHashTable *known;                    /* the proposals, as a set */
    PGO_VECTOR(struct proposal *) proposals;
};

/* Keys */

static uint64_t make_key(enum key_kind kind, uint64_t value) {
    return value ? value * 0x9e3779b97f4a7c15 + kind : 0;
}

/* 0 if the function has no such key. `respellings` is NULL for a newcomer. */
static uint64_t key_of(const struct party *party, enum key_kind kind,
                       const struct pgo_respellings *respellings) {
    const struct pgo_outline *outline = party->outline;
    struct pgo_words full = party->spelling.full, path = party->spelling.path;
    switch (kind) {
    case BY_NAME: {
        const struct pgo_name *name = respellings ? outline->trail.likely_name : outline->name;
        return make_key(kind, name ? name->hash : 0);
    }
    case BY_FULL:
        return make_key(kind, pgo_words_key(full, respellings));
    case BY_STEM:
        return make_key(
            kind,
            pgo_words_key((struct pgo_words){full.at, full.len - party->spelling.has_suffix}, respellings));
    case BY_PATH:
        return make_key(kind, pgo_words_key(path, respellings));
    case BY_LINE:
        return make_key(kind, respellings ? outline->trail.successor.line : outline->declaration.line);
    case BY_BASE:
        return path.len
                   ? make_key(kind, pgo_words_key((struct pgo_words){&path.at[path.len - 1], 1}, respellings))
                   : 0;
    case BY_CHECKSUM:
        return make_key(kind, outline->checksum);
    case BY_LENGTH:
        return outline->sites.len
                   ? make_key(kind, outline->sites.at[outline->sites.len - 1].location.line_offset)
                   : 0;
    default:
        return 0;
    }
}

static bool keys_agree(const struct pgo_rename_finder *finder, const struct proposal *proposal,
                       enum key_kind kind) {
    uint64_t key = key_of(proposal->orphan, kind, finder->respellings);
    return key && key == key_of(proposal->newcomer, kind, NULL);
}

static void index_newcomers(struct pgo_rename_finder *finder) {
    for (uint32_t i = 0; i < finder->newcomers.len; i++) {
        const struct party *newcomer = &finder->newcomers.at[i];
        for (enum key_kind kind = BY_NAME; kind < BY_CALLEE; kind++)
            PGO_PUSH(finder->index, (struct pgo_posting){key_of(newcomer, kind, NULL), i});
        PGO_FOREACH (site, newcomer->outline->sites)
            PGO_FOREACH (callee, site->callees)
                PGO_PUSH(finder->index, (struct pgo_posting){make_key(BY_CALLEE, (*callee)->hash), i});
    }
    PGO_SORT(finder->index, pgo_posting_compare);
    const struct pgo_posting *end = finder->index.at + finder->index.len;
    PGO_FILTER(posting, finder->index,
               posting->key && (posting + 1 == end || pgo_posting_compare(posting, posting + 1)));
}

static struct pgo_postings look_up(const struct pgo_rename_finder *finder, uint64_t key) {
    return pgo_postings_between((struct pgo_postings){finder->index.at, finder->index.len}, key, key);
}

/* Proposals */

static guint hash_proposal(const void *key) {
    const struct proposal *proposal = key;
    return g_direct_hash(proposal->orphan) * 31 + g_direct_hash(proposal->newcomer);
}

static gboolean same_proposal(const void *left, const void *right) {
    const struct proposal *a = left, *b = right;
    return a->orphan == b->orphan && a->newcomer == b->newcomer;
}

static struct proposal *propose(struct pgo_rename_finder *finder, struct party *orphan,
                                struct party *newcomer) {
    const struct proposal wanted = {.orphan = orphan, .newcomer = newcomer};
    struct proposal *proposal = g_hash_table_lookup(finder->known, &wanted);
    if (!proposal) {
        proposal = pgo_arena_copy(&finder->arena, &wanted, sizeof wanted);
        g_hash_table_add(finder->known, proposal);
        PGO_PUSH(finder->proposals, proposal);
    }
    return proposal;
}

static void propose_by_key(struct pgo_rename_finder *finder, struct party *orphan, uint64_t key) {
    struct pgo_postings bucket = look_up(finder, key);
    for (uint32_t i = 0; bucket.len <= MAX_BUCKET && i < bucket.len; i++)
        if (!finder->newcomers.at[bucket.at[i].site].is_paired)
            propose(finder, orphan, &finder->newcomers.at[bucket.at[i].site]);
}

static void propose_by_callees(struct pgo_rename_finder *finder, struct party *orphan) {
    unsigned tried = 0;
    PGO_FOREACH (site, orphan->outline->sites) {
        const struct pgo_name *callee =
            site->callees.len ? finder->glossary->successors[site->callees.at[0]->id] : NULL;
        uint64_t key = make_key(BY_CALLEE, callee ? callee->hash : 0);
        uint32_t callers = look_up(finder, key).len;
        if (callers && callers <= MAX_BUCKET && tried++ < CALLEES_TRIED)
            propose_by_key(finder, orphan, key);
    }
}

static void propose_all(struct pgo_rename_finder *finder, bool widely) {
    PGO_FOREACH (orphan, finder->orphans) {
        if (orphan->is_paired || (widely && !orphan->outline->is_profiled))
            continue;
        for (enum key_kind kind = widely ? BY_BASE : BY_NAME; kind < (widely ? BY_CALLEE : BY_BASE); kind++)
            propose_by_key(finder, orphan, key_of(orphan, kind, finder->respellings));
        if (widely)
            propose_by_callees(finder, orphan);
    }
}

void pgo_rename_finder_observe(struct pgo_rename_finder *finder, const struct pgo_site *old,
                               const struct pgo_site *new) {
    for (uint32_t i = 0; i < MIN(old->callees.len, (uint32_t)MAX_SITE_CALLEES); i++) {
        if (finder->glossary->successors[old->callees.at[i]->id] || !new || new->callees.len == 0)
            continue;
        struct party *orphan = g_hash_table_lookup(finder->party_of_name, old->callees.at[i]);
        orphan->observed_calls++;
        for (uint32_t k = 0; k < MIN(new->callees.len, (uint32_t)MAX_SITE_CALLEES); k++)
            if (finder->glossary->is_newcomer[new->callees.at[k]->id])
                propose(finder, orphan, g_hash_table_lookup(finder->party_of_name, new->callees.at[k]))
                    ->calls++;
    }
}

/* Judgement */

static void compare_bodies(const struct pgo_rename_finder *finder, struct proposal *proposal) {
    const struct pgo_couple couple = {finder->glossary, proposal->orphan->outline,
                                      proposal->newcomer->outline};
    uint32_t a = couple.old->sites.len, b = couple.new->sites.len;
    proposal->is_compared = true;
    proposal->has_bodies = a && b;
    if (!proposal->has_bodies || (MAX(a, b) > SMALL_FUNCTION && MAX(a, b) > MAX_SIZE_RATIO * MIN(a, b)))
        return;
    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, &couple);
    proposal->similarity = alignment.similarity;
    proposal->shared_calls = alignment.shared_calls;
}

/* Constructors and destructors have variants that demangle alike. */
static bool end_alike(const struct pgo_name *a, const struct pgo_name *b) {
    enum { VARIANT_AND_PARAMETERS = sizeof "C2Ev" - 1 };
    return MIN(a->len, b->len) >= VARIANT_AND_PARAMETERS &&
           strcmp(a->text + a->len - VARIANT_AND_PARAMETERS, b->text + b->len - VARIANT_AND_PARAMETERS) == 0;
}

static float judge(const struct pgo_rename_finder *finder, const struct proposal *proposal) {
    const struct pgo_outline *old = proposal->orphan->outline, *new = proposal->newcomer->outline;
    bool by_source = keys_agree(finder, proposal, BY_NAME) || pgo_outline_is_at(new, old->trail.successor);
    bool same_full = keys_agree(finder, proposal, BY_FULL), same_stem = keys_agree(finder, proposal, BY_STEM);
    bool same_path = keys_agree(finder, proposal, BY_PATH), same_base = keys_agree(finder, proposal, BY_BASE);
    bool same_checksum = keys_agree(finder, proposal, BY_CHECKSUM);
    float callers = (float)proposal->calls / (float)MAX(proposal->orphan->observed_calls, 1);
    bool by_callers = callers >= 0.5F;

    const struct pgo_rename_thresholds *wanted = &finder->thresholds;
    double similarity = 100 * proposal->similarity;
    bool is_distinctive =
        (int)proposal->shared_calls >= wanted->calls || same_base ||
        ((int)old->sites.len >= wanted->sites && similarity >= (100 + wanted->similarity) / 2) ||
        (same_checksum && look_up(finder, key_of(proposal->newcomer, BY_CHECKSUM, NULL)).len <= MAX_BUCKET);
    bool acceptable;
    if (by_source || same_full || (same_path && by_callers))
        acceptable = true;
    else if (!proposal->has_bodies)
        acceptable = new->is_defined && old->sites.len == 0 && (same_stem || by_callers);
    else if (same_path || (by_callers && !old->trail.is_deleted))
        acceptable = similarity >= wanted->similarity * (same_path ? 0.6 : 0.8);
    else
        acceptable = !old->trail.is_deleted && is_distinctive && similarity >= wanted->similarity;
    if (!acceptable)
        return 0;
    float likeness = pgo_words_likeness(proposal->orphan->spelling.full, proposal->newcomer->spelling.full,
                                        finder->respellings);
    return 1 + (float)(4 * by_source + same_full + same_stem + 2 * same_path + same_base + same_checksum) +
           2 * likeness + 4 * callers + 3 * proposal->similarity +
           (end_alike(old->name, new->name) ? 2 * MARGIN : 0);
}

static struct pgo_error *weigh(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_rename_finder *finder = context;
    for (size_t i = span.first; i < span.end; i++) {
        struct proposal *proposal = finder->proposals.at[i];
        if (!proposal->is_compared)
            compare_bodies(finder, proposal);
        proposal->rank = judge(finder, proposal);
    }
    return NULL;
}

static void note_rank(struct party *party, float rank) {
    party->second = fmaxf(party->second, fminf(party->best, rank));
    party->best = fmaxf(party->best, rank);
}

static bool clearly_prefers(const struct party *party, float rank) {
    return rank == party->best && rank - party->second > MARGIN;
}

/* Settles the pairs that are each other's clear favourites. */
static void settle(struct pgo_rename_finder *finder, const struct pgo_parallel *parallel,
                   pgo_renames *found) {
    PGO_FILTER(proposal, finder->proposals,
               !(*proposal)->orphan->is_paired && !(*proposal)->newcomer->is_paired);
    pgo_parallel_for_spans(parallel, "comparing functions", finder->proposals.len, 16, weigh, finder);
    PGO_FOREACH (proposal, finder->proposals)
        (*proposal)->orphan->best = (*proposal)->orphan->second = (*proposal)->newcomer->best =
            (*proposal)->newcomer->second = 0;
    PGO_FOREACH (proposal, finder->proposals) {
        note_rank((*proposal)->orphan, (*proposal)->rank);
        note_rank((*proposal)->newcomer, (*proposal)->rank);
    }
    PGO_FOREACH (proposal, finder->proposals) {
        struct party *orphan = (*proposal)->orphan, *newcomer = (*proposal)->newcomer;
        if (!clearly_prefers(orphan, (*proposal)->rank) || !clearly_prefers(newcomer, (*proposal)->rank))
            continue;
        orphan->is_paired = newcomer->is_paired = true;
        finder->glossary->successors[orphan->outline->name->id] = newcomer->outline->name;
        finder->glossary->is_newcomer[newcomer->outline->name->id] = false;
        pgo_respellings_learn(finder->respellings, orphan->spelling, newcomer->spelling);
        PGO_PUSH(*found, (struct pgo_rename){orphan->outline, newcomer->outline});
    }
}

void pgo_rename_finder_next(struct pgo_rename_finder *finder, const struct pgo_parallel *parallel,
                            pgo_renames *found) {
    found->len = 0;
    /* Comparing bodies at large is dear, so it waits until names and callers have nothing more to say. */
    for (int widely = 0; widely <= 1 && found->len == 0; widely++) {
        propose_all(finder, widely);
        settle(finder, parallel, found);
    }
}

struct pgo_rename_finder *pgo_rename_finder_create(struct pgo_glossary *glossary,
                                                   const struct pgo_outlines *old,
                                                   struct pgo_rename_thresholds thresholds) {
    struct pgo_rename_finder *finder = g_new(struct pgo_rename_finder, 1);
    *finder = (struct pgo_rename_finder){.glossary = glossary,
                                         .thresholds = thresholds,
                                         .respellings = pgo_respellings_create(),
                                         .party_of_name = g_hash_table_new(NULL, NULL),
                                         .known = g_hash_table_new(hash_proposal, same_proposal)};
    PGO_FOREACH (outline, old->all)
        if (!glossary->successors[(*outline)->name->id])
            PGO_PUSH(finder->orphans,
                     (struct party){.outline = *outline,
                                    .spelling = pgo_spelling_of((*outline)->name, &finder->arena)});
    PGO_FOREACH (outline, glossary->new->all)
        if (finder->orphans.len && glossary->is_newcomer[(*outline)->name->id])
            PGO_PUSH(finder->newcomers,
                     (struct party){.outline = *outline,
                                    .spelling = pgo_spelling_of((*outline)->name, &finder->arena)});
    PGO_FOREACH (party, finder->orphans)
        g_hash_table_insert(finder->party_of_name, (void *)party->outline->name, party);
    PGO_FOREACH (party, finder->newcomers)
        g_hash_table_insert(finder->party_of_name, (void *)party->outline->name, party);
    index_newcomers(finder);
    return finder;
}

void pgo_rename_finder_destroy(struct pgo_rename_finder *finder) {
    if (!finder)
        return;
    pgo_respellings_destroy(finder->respellings);
    g_hash_table_unref(finder->party_of_name);
    g_hash_table_unref(finder->known);
    PGO_FREE(finder->orphans);
    PGO_FREE(finder->newcomers);
    PGO_FREE(finder->index);
    PGO_FREE(finder->proposals);
    pgo_arena_deinit(&finder->arena);
    g_free(finder);
}
