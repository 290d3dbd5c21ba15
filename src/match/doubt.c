#include "match/doubt.h"

enum { MAX_SLIDE = 16 };

static const float SAME_SCORE = 0.05F;

/* The old sites on one side of an insertion, from the nearest on. */
struct slide {
    uint32_t first;
    int direction;
    uint32_t own_shift, other_shift;
};

/* How many of the sites could cross the insertion at no loss. Sites that all run equally often do not count:
 * either way their counts are right. */
static uint32_t doubtful_sites(const struct pgo_anchors *anchors, const uint32_t *claimants,
                               const uint32_t *partners, struct slide slide) {
    const struct pgo_couple *couple = anchors->couple;
    uint32_t doubtful = 0;
    uint64_t lowest = couple->old->sites.at[slide.first - slide.direction].count, highest = lowest;
    float gain = 0;
    for (uint32_t n = 1, old = slide.first; n <= MAX_SLIDE && old < couple->old->sites.len;
         n++, old += slide.direction) {
        const struct pgo_site *site = &couple->old->sites.at[old];
        if (partners[old] == PGO_NO_SITE || pgo_shift_of_partner(couple, partners, old) != slide.own_shift)
            break;
        uint32_t other = pgo_outline_site_at(
            couple->new, (struct pgo_location){site->location.line_offset + slide.other_shift,
                                               site->location.discriminator});
        if (other == PGO_NO_SITE || claimants[other] != PGO_NO_SITE)
            break;
        gain += pgo_anchors_affinity(anchors, old, other) - pgo_anchors_affinity(anchors, old, partners[old]);
        lowest = MIN(lowest, site->count);
        highest = MAX(highest, site->count);
        if (gain >= -SAME_SCORE && !pgo_counts_agree(lowest, highest))
            doubtful = n;
    }
    return doubtful;
}

void pgo_withdraw_doubtful(const struct pgo_anchors *anchors, const uint32_t *claimants, uint32_t *partners) {
    const struct pgo_couple *couple = anchors->couple;
    for (uint32_t old = 1; old < couple->old->sites.len; old++) {
        if (partners[old - 1] == PGO_NO_SITE || partners[old] == PGO_NO_SITE)
            continue;
        uint32_t before = pgo_shift_of_partner(couple, partners, old - 1),
                 after = pgo_shift_of_partner(couple, partners, old);
        if (before == after)
            continue;
        uint32_t above =
            doubtful_sites(anchors, claimants, partners, (struct slide){old - 1, -1, before, after});
        uint32_t below = doubtful_sites(anchors, claimants, partners, (struct slide){old, 1, after, before});
        for (uint32_t i = old - above; i < old + below; i++)
            partners[i] = PGO_NO_SITE;
    }
}
