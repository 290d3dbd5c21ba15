#include "match/renames.h"

#include "base/saturate.h"

#include <math.h>

enum { MAX_SITE_CALLEES = 8, CALLEES_TRIED = 6, PROPOSALS_PER_TASK = 32 };

struct pgo_rename_finder {
    struct pgo_roster roster;
    struct pgo_rename_thresholds thresholds;
    const struct pgo_parallel *parallel;
    GHashTable *known;                           /* all proposals, as a set */
    PGO_VECTOR(struct pgo_proposal *) proposals; /* those that are still open */
    PGO_VECTOR(struct pgo_proposal *) called;    /* those that a call has spoken for */
    struct pgo_arena arena;
};

/* Proposals */

static guint hash_proposal(const void *key) {
    const struct pgo_proposal *proposal = key;
    return g_direct_hash(proposal->orphan) * 31 + g_direct_hash(proposal->newcomer);
}

static gboolean same_proposal(const void *left, const void *right) {
    const struct pgo_proposal *a = left, *b = right;
    return a->orphan == b->orphan && a->newcomer == b->newcomer;
}

static struct pgo_proposal *propose(struct pgo_rename_finder *finder, struct pgo_party *orphan,
                                    struct pgo_party *newcomer) {
    const struct pgo_proposal wanted = {.orphan = orphan, .newcomer = newcomer};
    struct pgo_proposal *proposal = g_hash_table_lookup(finder->known, &wanted);
    if (!proposal) {
        proposal = pgo_arena_copy(&finder->arena, &wanted, sizeof wanted);
        g_hash_table_add(finder->known, proposal);
        PGO_PUSH(finder->proposals, proposal);
    }
    return proposal;
}

static void propose_each(struct pgo_rename_finder *finder, struct pgo_party *orphan,
                         struct pgo_postings bucket) {
    PGO_FOREACH (posting, bucket)
        if (!finder->roster.newcomers.at[posting->site].is_paired)
            propose(finder, orphan, &finder->roster.newcomers.at[posting->site]);
}

static void propose_by_key(struct pgo_rename_finder *finder, struct pgo_party *orphan,
                           enum pgo_key_kind kind) {
    propose_each(finder, orphan, pgo_roster_look_up(&finder->roster, orphan->keys[kind]));
    if (orphan->original_keys[kind] != orphan->keys[kind])
        propose_each(finder, orphan, pgo_roster_look_up(&finder->roster, orphan->original_keys[kind]));
}

static void propose_by_callees(struct pgo_rename_finder *finder, struct pgo_party *orphan) {
    unsigned tried = 0;
    PGO_FOREACH (site, orphan->outline->sites) {
        if (site->callees.len == 0 || tried == CALLEES_TRIED)
            continue;
        struct pgo_postings callers =
            pgo_roster_callers(&finder->roster, finder->roster.glossary->successors[site->callees.at[0]->id]);
        propose_each(finder, orphan, callers);
        tried += callers.len > 0;
    }
}

static void propose_all(struct pgo_rename_finder *finder, bool widely) {
    PGO_FOREACH (orphan, finder->roster.orphans) {
        if (orphan->is_paired || (widely && !orphan->outline->is_profiled))
            continue;
        for (enum pgo_key_kind kind = widely ? PGO_BY_BASE : PGO_BY_NAME;
             kind < (widely ? PGO_BY_CALLEE : PGO_BY_BASE); kind++)
            propose_by_key(finder, orphan, kind);
        if (widely)
            propose_by_callees(finder, orphan);
    }
}

static void note_call(struct pgo_rename_finder *finder, struct pgo_party *orphan, struct pgo_party *newcomer,
                      uint64_t count) {
    struct pgo_proposal *proposal = propose(finder, orphan, newcomer);
    if (proposal->calls++ == 0)
        PGO_PUSH(finder->called, proposal);
    pgo_accumulate(&proposal->call_count, count);
}

void pgo_rename_finder_observe(struct pgo_rename_finder *finder, const struct pgo_site *old,
                               const struct pgo_site *new) {
    if (!new || new->callees.len == 0)
        return;
    for (uint32_t i = 0; i < MIN(old->callees.len, (uint32_t)MAX_SITE_CALLEES); i++) {
        if (finder->roster.glossary->successors[old->callees.at[i]->id])
            continue;
        struct pgo_party *orphan = pgo_roster_find(&finder->roster, old->callees.at[i]);
        orphan->observed_calls++;
        for (uint32_t k = 0; k < MIN(new->callees.len, (uint32_t)MAX_SITE_CALLEES); k++)
            if (finder->roster.glossary->is_newcomer[new->callees.at[k]->id])
                note_call(finder, orphan, pgo_roster_find(&finder->roster, new->callees.at[k]), old->count);
    }
}

/* Rounds */

static struct pgo_error *weigh(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_rename_finder *finder = context;
    for (size_t i = span.first; i < span.end; i++)
        pgo_proposal_weigh(finder->proposals.at[i], &finder->roster, &finder->thresholds);
    return NULL;
}

static void note_rank(struct pgo_party *party, float value) {
    party->second = fmaxf(party->second, fminf(party->best, value));
    party->best = fmaxf(party->best, value);
}

/* A pair has to lead each rival for either function. */
static bool is_clear_favourite(const struct pgo_proposal *proposal) {
    const struct pgo_party *a = proposal->orphan, *b = proposal->newcomer;
    return proposal->rank == a->best && proposal->rank == b->best &&
           proposal->rank - fmaxf(a->second, b->second) > PGO_RANK_MARGIN;
}

static void settle(struct pgo_rename_finder *finder, pgo_renames *found) {
    PGO_FILTER(proposal, finder->proposals,
               !(*proposal)->orphan->is_paired && !(*proposal)->newcomer->is_paired);
    pgo_parallel_for_spans(finder->parallel, "comparing functions", finder->proposals.len, PROPOSALS_PER_TASK,
                           weigh, finder);
    PGO_FOREACH (proposal, finder->proposals) {
        struct pgo_party *orphan = (*proposal)->orphan, *newcomer = (*proposal)->newcomer;
        orphan->best = orphan->second = newcomer->best = newcomer->second = 0;
    }
    PGO_FOREACH (proposal, finder->proposals) {
        note_rank((*proposal)->orphan, (*proposal)->rank);
        note_rank((*proposal)->newcomer, (*proposal)->rank);
    }
    enum pgo_grade surest = PGO_GRADE_SAME_BODY;
    PGO_FOREACH (proposal, finder->proposals)
        if (is_clear_favourite(*proposal))
            surest = MIN(surest, (*proposal)->grade);
    PGO_FOREACH (proposal, finder->proposals) {
        if (!is_clear_favourite(*proposal) || (*proposal)->grade != surest)
            continue;
        pgo_roster_pair(&finder->roster, (*proposal)->orphan, (*proposal)->newcomer);
        PGO_PUSH(*found, (struct pgo_rename){(*proposal)->orphan->outline, (*proposal)->newcomer->outline});
    }
}

static int most_called_first(const void *left, const void *right) {
    const struct pgo_proposal *a = *(struct pgo_proposal *const *)left,
                              *b = *(struct pgo_proposal *const *)right;
    return PGO_COMPARE(b->call_count, a->call_count) ?: PGO_COMPARE(a->orphan, b->orphan) ?:
           PGO_COMPARE(a->newcomer, b->newcomer);
}

/* Among the instances of a template there is no clear favourite: each takes over the calls that now go to it.
 */
static void settle_co_heirs(struct pgo_rename_finder *finder, pgo_renames *found) {
    struct pgo_roster *roster = &finder->roster;
    PGO_SORT(finder->called, most_called_first);
    PGO_FOREACH (called, finder->called) {
        struct pgo_party *orphan = (*called)->orphan, *newcomer = (*called)->newcomer;
        if (newcomer->is_paired || !pgo_proposal_is_co_heir(*called, &finder->thresholds))
            continue;
        pgo_roster_add_heir(roster, orphan, newcomer);
        PGO_PUSH(*found, (struct pgo_rename){orphan->outline, newcomer->outline});
    }
    finder->called.len = 0;
}

void pgo_rename_finder_next(struct pgo_rename_finder *finder, pgo_renames *found) {
    found->len = 0;
    pgo_roster_respell(&finder->roster);
    /* Comparing bodies at large is dear, so it waits until names and callers have nothing more to say. */
    for (int widely = 0; widely <= 1 && found->len == 0; widely++) {
        propose_all(finder, widely);
        settle(finder, found);
    }
    if (found->len == 0)
        settle_co_heirs(finder, found);
}

struct pgo_rename_finder *pgo_rename_finder_create(struct pgo_glossary *glossary,
                                                   const struct pgo_outlines *old,
                                                   struct pgo_rename_thresholds thresholds,
                                                   const struct pgo_parallel *parallel) {
    struct pgo_rename_finder *finder = g_new(struct pgo_rename_finder, 1);
    *finder = (struct pgo_rename_finder){.thresholds = thresholds,
                                         .parallel = parallel,
                                         .known = g_hash_table_new(hash_proposal, same_proposal)};
    pgo_roster_init(&finder->roster, glossary, old, parallel);
    return finder;
}

void pgo_rename_finder_destroy(struct pgo_rename_finder *finder) {
    if (!finder)
        return;
    pgo_roster_deinit(&finder->roster);
    g_hash_table_unref(finder->known);
    PGO_FREE(finder->proposals);
    PGO_FREE(finder->called);
    pgo_arena_deinit(&finder->arena);
    g_free(finder);
}
