/* Finishes outlines: gathers the notes on each location into a site. */
#include "base/saturate.h"
#include "base/sort.h"
#include "match/note.h"

static int by_name(const void *left, const void *right) {
    return pgo_name_compare((*(struct pgo_outline *const *)left)->name,
                            (*(struct pgo_outline *const *)right)->name);
}

/* One worker's arena, and its scratch space. */
struct gathering {
    struct pgo_arena arena;
    PGO_VECTOR(const struct pgo_note *) notes; /* by location */
    PGO_VECTOR(struct pgo_spot) spots;
    pgo_name_list callees;
    PGO_VECTOR(struct pgo_location) bounds; /* of each site so far */
};

/* Takes the notes from the one with this index on, and returns the first of the next site. */
static uint32_t add_site(struct pgo_outline *outline, uint32_t next, struct gathering *gathering) {
    const struct pgo_note *bounded = gathering->notes.at[next];
    struct pgo_site site = {.location = bounded->location};
    gathering->spots.len = gathering->callees.len = 0;
    for (; next < gathering->notes.len &&
           !pgo_location_compare(gathering->notes.at[next]->location, site.location);
         next++) {
        const struct pgo_note *note = gathering->notes.at[next];
        site.kind = MAX(site.kind, (enum pgo_site_kind)note->kind);
        site.starts_block |= note->starts_block;
        site.is_compiled |= note->is_compiled;
        site.has_count |= note->has_count;
        pgo_accumulate(&site.count, note->count);
        if (note != bounded && pgo_note_has_better_bound(note, bounded))
            bounded = note;
        if (note->callee)
            PGO_PUSH(gathering->callees, note->callee);
        if (note->spot.column)
            site.columns |= 1ULL << note->spot.column % 64;
        if (note->spot.line &&
            (!gathering->spots.len ||
             pgo_spot_compare(&gathering->spots.at[gathering->spots.len - 1], &note->spot)))
            PGO_PUSH(gathering->spots, note->spot);
    }
    site.equals_bound = bounded->has_bound && bounded->equals_bound;
    PGO_SORT(gathering->spots, pgo_spot_compare);
    PGO_FILTER(spot, gathering->spots, spot == gathering->spots.at || pgo_spot_compare(spot - 1, spot));
    pgo_name_list_sort(&gathering->callees);
    site.callees.len = gathering->callees.len;
    site.callees.at =
        pgo_arena_copy(&gathering->arena, gathering->callees.at, site.callees.len * sizeof *site.callees.at);
    site.spots.len = gathering->spots.len;
    site.spots.at =
        pgo_arena_copy(&gathering->arena, gathering->spots.at, site.spots.len * sizeof *site.spots.at);
    PGO_PUSH_IN(&gathering->arena, outline->sites, site);
    PGO_PUSH(gathering->bounds, bounded->has_bound ? bounded->bound : site.location);
    return next;
}

static void make_sites(struct pgo_outline *outline, struct gathering *gathering) {
    gathering->notes.len = 0;
    for (const struct pgo_note *note = outline->first_note; note; note = note->next)
        PGO_PUSH(gathering->notes, note);
    PGO_SORT_BY_KEY(note, gathering->notes, pgo_location_key((*note)->location));
    size_t count = 0;
    PGO_FOREACH (note, gathering->notes)
        count += note == gathering->notes.at || pgo_location_compare(note[-1]->location, (*note)->location);
    PGO_RESERVE_IN(&gathering->arena, outline->sites, count);
    gathering->bounds.len = 0;
    for (uint32_t next = 0; outline->sites.len < count;)
        next = add_site(outline, next, gathering);
    for (uint32_t i = 0; i < gathering->bounds.len; i++) {
        uint32_t bound = pgo_outline_site_near(outline, gathering->bounds.at[i], i);
        outline->sites.at[i].bound = bound == i ? PGO_NO_SITE : bound;
    }
}

struct job {
    struct pgo_outlines *outlines;
    struct gathering *gatherings; /* one for each worker */
};

static struct pgo_error *finish_some(void *context, struct pgo_span span, unsigned worker) {
    const struct job *job = context;
    for (size_t i = span.first; i < span.end; i++)
        make_sites(job->outlines->all.at[i], &job->gatherings[worker]);
    return NULL;
}

void pgo_outlines_finish(struct pgo_outlines *outlines, const struct pgo_parallel *parallel) {
    enum { OUTLINES_PER_TASK = 64 };
    unsigned workers = pgo_parallel_workers(parallel);
    g_autofree struct gathering *gatherings = g_new0(struct gathering, workers);
    pgo_parallel_for_spans(parallel, NULL, outlines->all.len, OUTLINES_PER_TASK, finish_some,
                           &(struct job){outlines, gatherings});
    for (struct gathering *gathering = gatherings; gathering < gatherings + workers; gathering++) {
        pgo_arena_adopt(&outlines->arena, &gathering->arena);
        PGO_FREE(gathering->notes);
        PGO_FREE(gathering->spots);
        PGO_FREE(gathering->callees);
        PGO_FREE(gathering->bounds);
    }
    pgo_arena_deinit(&outlines->notes);
    PGO_SORT(outlines->all, by_name);
}
