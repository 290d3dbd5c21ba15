#include "match/correspondence.h"

#include "match/site_index.h"
#include "match/swaps.h"
#include "match/wrappers.h"

/* Each round follows the calls one level down, and weighs all open proposals again. */
enum { MAX_RENAME_ROUNDS = 500 };

/* In one function, and in the program. */
enum { MAX_FLAWS_MOVED = 1, MAX_FLAWS_LOST = 2, SITES_PER_FLAW = 200 };

typedef PGO_VECTOR(struct pgo_counterpart *) counterpart_list;

struct batch {
    struct pgo_correspondence *correspondence;
    counterpart_list counterparts;
};

struct pgo_place pgo_counterpart_place(const struct pgo_counterpart *counterpart, uint32_t site) {
    if (counterpart->placement.places)
        return counterpart->placement.places[site];
    if (counterpart->standing == PGO_FUNCTION_DELETED)
        return (struct pgo_place){0};
    const struct pgo_outline *function = counterpart->new ?: counterpart->old;
    struct pgo_location location = counterpart->old->sites.at[site].location;
    uint32_t index = counterpart->new ? pgo_outline_site_near(function, location, site) : PGO_NO_SITE;
    return (struct pgo_place){function, location, index == PGO_NO_SITE ? NULL : &function->sites.at[index]};
}

const struct pgo_counterpart *pgo_counterpart_called_at(const struct pgo_counterpart *first,
                                                        const struct pgo_site *site) {
    for (const struct pgo_counterpart *heir = first->co_heir; site && heir; heir = heir->co_heir)
        if (pgo_site_calls(site, heir->new->name))
            return heir;
    return first;
}

static void pair_up(struct pgo_counterpart *counterpart, const struct pgo_outline *new) {
    counterpart->new = new;
    counterpart->standing = new && new->is_defined ? PGO_FUNCTION_FOUND : PGO_FUNCTION_UNCHECKED;
}

static bool needs_placing(const struct pgo_counterpart *counterpart) {
    return counterpart->standing == PGO_FUNCTION_FOUND && counterpart->old->is_profiled;
}

static struct pgo_error *place_one(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct batch *batch = context;
    struct pgo_counterpart *counterpart = batch->counterparts.at[index];
    pgo_placement_deinit(&counterpart->placement);
    pgo_placement_init(&counterpart->placement, &(struct pgo_couple){&batch->correspondence->glossary,
                                                                     counterpart->old, counterpart->new});
    return NULL;
}

static int largest_first(const void *left, const void *right) {
    const struct pgo_counterpart *a = *(struct pgo_counterpart *const *)left,
                                 *b = *(struct pgo_counterpart *const *)right;
    return PGO_COMPARE(b->old->sites.len, a->old->sites.len) ?: pgo_name_compare(a->new->name, b->new->name);
}

static void place_all(struct batch *batch, const struct pgo_parallel *parallel) {
    PGO_SORT(batch->counterparts, largest_first);
    pgo_parallel_for(parallel, "matching functions", batch->counterparts.len, place_one, batch);
}

/* Renames */

static bool calls_orphan(const struct pgo_glossary *glossary, const struct pgo_site *site) {
    PGO_FOREACH (callee, site->callees)
        if (!glossary->successors[(*callee)->id])
            return true;
    return false;
}

/* Returns whether the function calls any orphan, so that its placement may still change. */
static bool observe_calls(struct pgo_rename_finder *finder, const struct pgo_glossary *glossary,
                          const struct pgo_counterpart *counterpart) {
    bool any = false;
    for (uint32_t i = 0; i < counterpart->old->sites.len; i++) {
        if (calls_orphan(glossary, &counterpart->old->sites.at[i])) {
            pgo_rename_finder_observe(finder, &counterpart->old->sites.at[i],
                                      pgo_counterpart_place(counterpart, i).site);
            any = true;
        }
    }
    return any;
}

static struct pgo_counterpart *add_heir(struct pgo_counterpart *counterpart, const struct pgo_outline *new) {
    if (counterpart->new) {
        const struct pgo_counterpart heir = {counterpart->old, .co_heir = counterpart->co_heir};
        counterpart = counterpart->co_heir = g_memdup2(&heir, sizeof heir);
    }
    pair_up(counterpart, new);
    return counterpart;
}

static void follow_wrappers(const struct pgo_correspondence *correspondence, bool *is_newcomer,
                            const struct pgo_rename_thresholds *thresholds) {
    for (uint32_t i = 0; i < correspondence->old->all.len; i++) {
        struct pgo_counterpart *counterpart = &correspondence->counterparts[i];
        const struct pgo_couple couple = {&correspondence->glossary, counterpart->old, counterpart->new};
        if (needs_placing(counterpart))
            pgo_follow_wrapper(&counterpart->placement, &couple, is_newcomer, thresholds);
    }
}

/* `batch` holds the functions that have been placed, and is used up. */
static void find_renames(struct batch *batch, const struct pgo_match_options *options) {
    struct pgo_correspondence *correspondence = batch->correspondence;
    PGO_OWNED(pgo_rename_finder) *finder = pgo_rename_finder_create(
        &correspondence->glossary, correspondence->old, options->thresholds, &options->parallel);
    PGO_LOCAL(pgo_renames, found);
    PGO_LOCAL(counterpart_list, provisional);
    for (int round = 0; round < MAX_RENAME_ROUNDS && (round == 0 || found.len); round++) {
        PGO_FOREACH (counterpart, batch->counterparts)
            if (observe_calls(finder, &correspondence->glossary, *counterpart))
                PGO_PUSH(provisional, *counterpart);
        pgo_rename_finder_next(finder, &found);
        batch->counterparts.len = 0;
        PGO_FOREACH (rename, found) {
            struct pgo_counterpart *counterpart =
                add_heir(pgo_counterpart_of(correspondence, rename->old->name), rename->new);
            if (needs_placing(counterpart))
                PGO_PUSH(batch->counterparts, counterpart);
        }
        place_all(batch, &options->parallel);
    }
    /* An orphan that is left is not the newcomer that is called in its place. */
    g_autofree bool *is_unpaired = correspondence->glossary.is_newcomer;
    correspondence->glossary.is_newcomer = g_new0(bool, pgo_names_count(correspondence->old->names));
    place_all(&(struct batch){correspondence, provisional}, &options->parallel);
    follow_wrappers(correspondence, is_unpaired, &options->thresholds);
}

/* Functions that were not found */

/* Static functions of one module end alike. */
static GHashTable *list_suffixes(const struct pgo_outlines *outlines) {
    GHashTable *suffixes = g_hash_table_new(g_str_hash, g_str_equal);
    PGO_FOREACH (outline, outlines->all) {
        char *suffix = strstr((*outline)->name->text, PGO_UNIQUE_SUFFIX);
        if (suffix && (*outline)->is_defined)
            g_hash_table_add(suffixes, suffix);
    }
    return suffixes;
}

/* A direct call stays within a binary, but not within a module. An inlinee may only have been optimised away.
 */
static enum pgo_standing standing_when_no_longer_called(const struct pgo_correspondence *correspondence,
                                                        const struct pgo_outline *old) {
    return correspondence->glossary.new->is_optimised && old->stands_alone ? PGO_FUNCTION_DELETED
                                                                           : PGO_FUNCTION_MISSING;
}

static void judge_callees(const struct pgo_correspondence *correspondence,
                          const struct pgo_counterpart *caller, counterpart_list *pending) {
    for (uint32_t i = 0; i < caller->old->sites.len; i++) {
        const struct pgo_site *now = pgo_counterpart_place(caller, i).site;
        /* The call in an unchanged function has only been optimised away. */
        if (caller->standing == PGO_FUNCTION_FOUND && !caller->placement.places &&
            (!now || now->kind == PGO_SITE_PLAIN))
            continue;
        /* Beside a callee that is still called, the others are those of the caller's copies in other modules.
         */
        if (now &&
            (now->kind == PGO_SITE_INDIRECT_CALL ||
             pgo_relate_calls(&correspondence->glossary, &caller->old->sites.at[i], now) == PGO_CALLS_SHARED))
            continue;
        PGO_FOREACH (name, caller->old->sites.at[i].callees) {
            struct pgo_counterpart *callee = pgo_counterpart_of(correspondence, *name);
            if (callee->new || callee->standing != PGO_FUNCTION_UNCHECKED)
                continue;
            callee->standing = standing_when_no_longer_called(correspondence, callee->old);
            PGO_PUSH(*pending, callee);
        }
    }
}

static void judge_orphans(const struct pgo_correspondence *correspondence) {
    const struct pgo_outlines *new = correspondence->glossary.new;
    g_autoptr(GHashTable) suffixes = list_suffixes(new);
    PGO_LOCAL(counterpart_list, pending);
    for (uint32_t i = 0; i < correspondence->old->all.len; i++) {
        struct pgo_counterpart *counterpart = &correspondence->counterparts[i];
        const char *suffix = strstr(counterpart->old->name->text, PGO_UNIQUE_SUFFIX);
        if (!counterpart->new && counterpart->old->trail.is_deleted)
            counterpart->standing = PGO_FUNCTION_DELETED;
        else if (!counterpart->new && suffix && g_hash_table_contains(suffixes, suffix))
            counterpart->standing = new->is_optimised && !counterpart->old->stands_alone
                                        ? PGO_FUNCTION_MISSING
                                        : PGO_FUNCTION_DELETED;
        if (counterpart->standing != PGO_FUNCTION_UNCHECKED && counterpart->old->is_profiled)
            PGO_PUSH(pending, counterpart);
    }
    for (uint32_t i = 0; i < pending.len; i++)
        judge_callees(correspondence, pending.at[i], &pending);
}

/* Flaws */

static bool is_barely_changed(const struct pgo_counterpart *counterpart) {
    if (counterpart->standing != PGO_FUNCTION_FOUND)
        return counterpart->standing != PGO_FUNCTION_DELETED;
    if (counterpart->new->name != counterpart->old->name ||
        counterpart->new->checksum != counterpart->old->checksum)
        return false;
    PGO_FOREACH (site, counterpart->old->sites)
        if (site->trail == PGO_TRAIL_GONE || site->trail == PGO_TRAIL_STRAYED)
            return false;
    return counterpart->placement.moved <= MAX_FLAWS_MOVED && counterpart->placement.lost <= MAX_FLAWS_LOST;
}

/* Optimisation misplaces a few records in more ways than can be listed. If a stray site here and there is all
 * that is amiss in a whole program, then that is what they are. */
static void overlook_flaws(const struct pgo_correspondence *correspondence) {
    size_t sites = 0, flaws = 0;
    for (uint32_t i = 0; i < correspondence->old->all.len; i++) {
        const struct pgo_counterpart *counterpart = &correspondence->counterparts[i];
        if (counterpart->old->is_profiled && !is_barely_changed(counterpart))
            return;
        sites += needs_placing(counterpart) ? counterpart->old->sites.len : 0;
        flaws += counterpart->placement.moved + counterpart->placement.lost;
    }
    for (uint32_t i = 0; flaws * SITES_PER_FLAW <= sites && i < correspondence->old->all.len; i++)
        pgo_placement_deinit(&correspondence->counterparts[i].placement);
}

/* Code that has moved into another function */

/* NULL unless exactly one function is there: the instances of a template are all at one place. */
static const struct pgo_outline *find_host(const struct pgo_outlines *new, struct pgo_postings by_line,
                                           struct pgo_declared landmark) {
    const struct pgo_outline *host = NULL;
    struct pgo_postings there = pgo_postings_between(by_line, landmark.line, landmark.line);
    PGO_FOREACH (posting, there) {
        if (!pgo_outline_is_at(new->all.at[posting->site], landmark))
            continue;
        if (host)
            return NULL;
        host = new->all.at[posting->site];
    }
    return host;
}

static void place_strays(const struct pgo_correspondence *correspondence) {
    const struct pgo_outlines *new = correspondence->glossary.new;
    PGO_LOCAL_VECTOR(struct pgo_posting, by_line);
    for (uint32_t i = 0; i < new->all.len; i++)
        PGO_PUSH(by_line, (struct pgo_posting){new->all.at[i]->declaration.line, i});
    PGO_SORT(by_line, pgo_posting_compare);
    g_autofree struct pgo_site_index *indexes = g_new0(struct pgo_site_index, pgo_names_count(new->names));

    for (uint32_t i = 0; i < correspondence->old->all.len; i++) {
        struct pgo_counterpart *counterpart = &correspondence->counterparts[i];
        const struct pgo_outline *old = counterpart->old;
        if (counterpart->standing == PGO_FUNCTION_DELETED)
            counterpart->placement.places = g_new0(struct pgo_place, old->sites.len + 1);
        struct pgo_place *places = counterpart->placement.places;
        for (uint32_t k = 0; places && k < old->sites.len; k++) {
            const struct pgo_site *site = &old->sites.at[k];
            const struct pgo_outline *host =
                site->trail == PGO_TRAIL_STRAYED && !places[k].function
                    ? find_host(new, (struct pgo_postings){by_line.at, by_line.len}, *site->host)
                    : NULL;
            if (!host)
                continue;
            struct pgo_site_index *index = &indexes[host->name->id];
            if (index->by_spot.len == 0) {
                pgo_site_index_deinit(index);
                pgo_site_index_init(index, host, true);
            }
            places[k] = pgo_place_in_host(site, host, index, new->probes);
        }
    }
    PGO_FOREACH (outline, new->all)
        pgo_site_index_deinit(&indexes[(*outline)->name->id]);
}

void pgo_correspondence_init(struct pgo_correspondence *correspondence, const struct pgo_outlines *old,
                             const struct pgo_outlines *new, const struct pgo_match_options *options) {
    uint32_t name_count = pgo_names_count(old->names);
    *correspondence = (struct pgo_correspondence){
        .old = old,
        .glossary = {new, g_new0(const struct pgo_name *, name_count),
                     g_new0(const struct pgo_name *, name_count), g_new0(bool, name_count)},
        .counterparts = g_new0(struct pgo_counterpart, old->all.len),
        .by_name = g_new0(struct pgo_counterpart *, name_count),
    };
    struct batch batch = {.correspondence = correspondence};
    for (uint32_t i = 0; i < old->all.len; i++) {
        const struct pgo_name *name = old->all.at[i]->name;
        struct pgo_counterpart *counterpart = correspondence->by_name[name->id] =
            &correspondence->counterparts[i];
        counterpart->old = old->all.at[i];
        pair_up(counterpart, pgo_outlines_find(new, name));
        correspondence->glossary.successors[name->id] = counterpart->new ? name : NULL;
        if (needs_placing(counterpart))
            PGO_PUSH(batch.counterparts, counterpart);
    }
    PGO_FOREACH (outline, new->all)
        correspondence->glossary.is_newcomer[(*outline)->name->id] =
            !options->keep_names && !correspondence->by_name[(*outline)->name->id];

    place_all(&batch, &options->parallel);
    if (!options->keep_names && pgo_undo_swaps(correspondence, &options->thresholds))
        place_all(&batch, &options->parallel);
    if (!options->keep_names)
        find_renames(&batch, options);
    PGO_FREE(batch.counterparts);
    judge_orphans(correspondence);
    overlook_flaws(correspondence);
    place_strays(correspondence);
}

void pgo_correspondence_deinit(struct pgo_correspondence *correspondence) {
    for (uint32_t i = 0; correspondence->counterparts && i < correspondence->old->all.len; i++) {
        struct pgo_counterpart *first = &correspondence->counterparts[i];
        pgo_placement_deinit(&first->placement);
        while (first->co_heir) {
            g_autofree struct pgo_counterpart *heir = first->co_heir;
            pgo_placement_deinit(&heir->placement);
            first->co_heir = heir->co_heir;
        }
    }
    g_free(correspondence->counterparts);
    g_free(correspondence->glossary.ancestors);
    g_free(correspondence->by_name);
    g_free(correspondence->glossary.successors);
    g_free(correspondence->glossary.is_newcomer);
}
