#include "match/anchors.h"

#include <math.h>

static const float UNIQUE_CALL = 7.5F, PER_LOG_OF_REPEATS = 1.2F, COMMON_CALL = 2.5F,
                   PER_LOG_OF_COUNT = 0.05F;

struct pgo_postings pgo_anchors_calls_like(const struct pgo_anchors *anchors, uint32_t old) {
    const struct pgo_site *site = &anchors->couple->old->sites.at[old];
    PGO_FOREACH (callee, site->callees) {
        const struct pgo_name *successor = anchors->couple->glossary->successors[(*callee)->id];
        struct pgo_postings calls =
            successor ? pgo_sites_calling(&anchors->index, successor) : (struct pgo_postings){0};
        if (calls.len)
            return calls;
    }
    return site->callees.len ? pgo_sites_calling(&anchors->index, NULL) : (struct pgo_postings){0};
}

static bool has_trails(const struct pgo_outline *outline) {
    PGO_FOREACH (site, outline->sites)
        if (site->trail == PGO_TRAIL_FOLLOWED)
            return true;
    return false;
}

void pgo_anchors_init(struct pgo_anchors *anchors, const struct pgo_couple *couple) {
    uint32_t count = couple->old->sites.len;
    *anchors = (struct pgo_anchors){.couple = couple,
                                    .phrases = pgo_phrases(couple->old, couple->glossary->successors),
                                    .weights = g_new(float, count),
                                    .next = g_new(uint32_t, count + 1)};
    pgo_site_index_init(&anchors->index, couple->new, has_trails(couple->old));
    anchors->next[count] = count;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t repeats = pgo_anchors_calls_like(anchors, i).len;
        anchors->next[i] = repeats ? i : anchors->next[i + 1];
        anchors->weights[i] =
            fmaxf(UNIQUE_CALL - PER_LOG_OF_REPEATS * logf((float)MAX(repeats, 1)), COMMON_CALL) +
            PER_LOG_OF_COUNT * log1pf((float)couple->old->sites.at[i].count);
    }
}

void pgo_anchors_deinit(struct pgo_anchors *anchors) {
    pgo_site_index_deinit(&anchors->index);
    g_free(anchors->phrases);
    g_free(anchors->weights);
    g_free(anchors->next);
}
