#include "refresh/predict.h"

#include "profile/discriminator.h"

/* An old site, and the function and line that its code is in now. */
struct arrival {
    struct pgo_outline *function;
    uint32_t line;
    const struct pgo_outline *origin;
    const struct pgo_site *site;
};

typedef PGO_VECTOR(struct arrival) arrivals;

static const struct pgo_name *likely_name(const struct pgo_outline *outline) {
    return outline->trail.likely_name ?: outline->name;
}

static int by_place_then_origin(const void *left, const void *right) {
    const struct arrival *a = left, *b = right;
    return pgo_name_compare(a->function->name, b->function->name) ?: PGO_COMPARE(a->line, b->line) ?:
           pgo_name_compare(a->origin->name, b->origin->name) ?: pgo_location_compare(a->site->location, b->site->location);
}

/* The linkage name of a function that is new cannot be known, so code can only stray into old ones. */
static struct pgo_outline *find_host(GHashTable *by_line, struct pgo_declared landmark) {
    struct pgo_outline *host = g_hash_table_lookup(by_line, GUINT_TO_POINTER(landmark.line));
    return host && pgo_outline_is_at(host, landmark) ? host : NULL;
}

static void list_arrivals(const struct pgo_outlines *old, struct pgo_outlines *new, arrivals *list) {
    g_autoptr(GHashTable) by_line = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (outline, old->all) {
        uint32_t line = (*outline)->trail.successor.line;
        if (line)
            g_hash_table_insert(
                by_line, GUINT_TO_POINTER(line),
                pgo_outlines_define(new, likely_name(*outline), (struct pgo_spot){.line = line}, 0));
        else if (!(*outline)->trail.is_deleted)
            pgo_outlines_refer(new, likely_name(*outline));
    }
    PGO_FOREACH (outline, old->all) {
        struct pgo_outline *home =
            (*outline)->trail.successor.line ? pgo_outlines_find(new, likely_name(*outline)) : NULL;
        PGO_FOREACH (site, (*outline)->sites) {
            struct pgo_outline *function =
                site->trail == PGO_TRAIL_STRAYED ? find_host(by_line, *site->host) : home;
            if (function && (site->trail == PGO_TRAIL_FOLLOWED || site->trail == PGO_TRAIL_STRAYED))
                PGO_PUSH(*list, (struct arrival){function, site->spots.at[0].line, *outline, site});
        }
    }
}

/* The compiler numbers the blocks and calls of each line from 0, so the parts of a line that was split, or of
 * lines that were joined, are numbered afresh. */
static uint32_t next_discriminator(const struct arrival *arrival, const struct arrival *previous,
                                   uint32_t last) {
    const struct pgo_site *site = arrival->site;
    if (previous && previous->origin == arrival->origin &&
        previous->site->location.line_offset == site->location.line_offset)
        return last + site->location.discriminator - previous->site->location.discriminator;
    bool starts_old_line =
        site == arrival->origin->sites.at || site[-1].location.line_offset != site->location.line_offset;
    if (previous)
        return last + 1;
    return starts_old_line ? site->location.discriminator : 0;
}

static void add_marks(const struct pgo_outlines *old, const struct arrival *arrival, struct pgo_mark mark,
                      pgo_marks *marks) {
    const struct pgo_site *site = arrival->site;
    PGO_FOREACH (spot, site->spots) {
        mark.spot = *spot;
        if (spot->line == arrival->line)
            PGO_PUSH(*marks, mark);
    }
    mark.spot = (struct pgo_spot){0};
    PGO_FOREACH (name, site->callees) {
        const struct pgo_outline *callee = pgo_outlines_find(old, *name);
        mark.callee = likely_name(callee);
        if (!callee->trail.is_deleted)
            PGO_PUSH(*marks, mark);
    }
}

/* The compiler will never look for these under any name that could be written. */
static void give_up_unknown_names(struct pgo_outlines *old) {
    PGO_FOREACH (outline, old->all) {
        if ((*outline)->trail.has_new_mangling) {
            (*outline)->trail.is_deleted = true;
            (*outline)->trail.successor = (struct pgo_declared){0};
        }
    }
}

void pgo_predict_outlines(struct pgo_outlines *old, struct pgo_outlines *new,
                          const struct pgo_parallel *parallel) {
    PGO_LOCAL(arrivals, list);
    give_up_unknown_names(old);
    list_arrivals(old, new, &list);
    PGO_SORT(list, by_place_then_origin);

    PGO_LOCAL(pgo_marks, marks);
    uint32_t discriminator = 0;
    for (uint32_t i = 0; i < list.len; i++) {
        const struct arrival *arrival = &list.at[i];
        bool shares_line =
            i > 0 && arrival[-1].function == arrival->function && arrival[-1].line == arrival->line;
        discriminator = next_discriminator(arrival, shares_line ? arrival - 1 : NULL, discriminator);
        struct pgo_mark mark = {
            .function = arrival->function,
            .copy = i,
            .block = i,
            .kind = arrival->site->kind,
            .location = pgo_line_location(arrival->line, arrival->function->declaration.line, 0, false)};
        mark.location.discriminator = discriminator;
        add_marks(old, arrival, mark, &marks);
    }
    /* Nothing is known of the control flow: each site is a block with no edges. */
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, list.len + 1, (pgo_edges){0});
    pgo_outlines_add_body(new, &cfg, marks);
    new->is_optimised = true;
    pgo_outlines_finish(new, parallel);
}
