#include "match/placement.h"

#include "match/unchanged.h"

enum { SITES_SEARCHED = 64 };

static struct pgo_place at_site(const struct pgo_outline *function, const struct pgo_site *site) {
    return (struct pgo_place){function, site->location, site};
}

/* A place that the outline does not list, and so no other code has. */
static struct pgo_place if_vacant(const struct pgo_outline *function, struct pgo_location location) {
    bool is_vacant = pgo_outline_site_at(function, location) == PGO_NO_SITE;
    return (struct pgo_place){is_vacant ? function : NULL, location, NULL};
}

/* Machine code lacks the sites that were optimised away this time, which the compiler will still look for.
 * `before` and `after` are the nearest old sites that have partners. */
static struct pgo_place place_unpaired(const struct pgo_couple *couple, const struct pgo_alignment *alignment,
                                       uint32_t old, uint32_t before, uint32_t after) {
    const struct pgo_site *site = &couple->old->sites.at[old];
    const struct pgo_outlines *program = couple->glossary->new;
    if (pgo_is_line_zero(couple->old, site))
        return (struct pgo_place){
            couple->new, {pgo_line_zero(couple->new), site->location.discriminator}, NULL};
    if (site->trail == PGO_TRAIL_FOLLOWED && !program->probes)
        return if_vacant(couple->new, pgo_site_along_trail(site, couple->new));
    if (site->trail == PGO_TRAIL_UNKNOWN && pgo_is_foreign_line(couple, site))
        return if_vacant(couple->new, site->location);
    if (!program->is_optimised || site->trail == PGO_TRAIL_GONE || site->trail == PGO_TRAIL_STRAYED)
        return (struct pgo_place){0};
    if (pgo_location_key(site->location) == 0 && site->callees.len == 0)
        return if_vacant(couple->new, site->location);
    /* A call that ran is not optimised away: where it is missing, the code has changed. */
    if (site->callees.len && site->count)
        return (struct pgo_place){0};
    uint32_t shift = before == PGO_NO_SITE ? 0 : pgo_shift_of_partner(couple, alignment->partners, before);
    if (after == PGO_NO_SITE ? before == PGO_NO_SITE
                             : pgo_shift_of_partner(couple, alignment->partners, after) != shift)
        return (struct pgo_place){0};
    struct pgo_location location = {site->location.line_offset + shift, site->location.discriminator};
    /* Past the function's end, only its closing brace can have been optimised away. */
    if (location.line_offset > couple->new->sites.at[couple->new->sites.len - 1].location.line_offset + 1)
        return (struct pgo_place){0};
    return if_vacant(couple->new, location);
}

static void follow_alignment(struct pgo_placement *placement, const struct pgo_couple *couple,
                             const struct pgo_alignment *alignment) {
    const struct pgo_outline *old = couple->old;
    const uint32_t *partners = alignment->partners;
    *placement = (struct pgo_placement){.places = g_new(struct pgo_place, old->sites.len + 1),
                                        .similarity = alignment->similarity};
    for (uint32_t i = 0, before = PGO_NO_SITE, after = 0; i < old->sites.len; i++) {
        while (after < old->sites.len && (after <= i || partners[after] == PGO_NO_SITE))
            after++;
        if (partners[i] >= couple->new->sites.len || pgo_is_line_zero(old, &old->sites.at[i])) {
            placement->places[i] =
                place_unpaired(couple, alignment, i, before, after < old->sites.len ? after : PGO_NO_SITE);
        } else {
            placement->places[i] = at_site(couple->new, &couple->new->sites.at[partners[i]]);
            before = i;
        }
        struct pgo_place place = placement->places[i];
        placement->lost += !place.function;
        placement->moved += place.function && pgo_location_compare(place.location, old->sites.at[i].location);
    }
}

void pgo_placement_init_aligned(struct pgo_placement *placement, const struct pgo_couple *couple) {
    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, couple);
    follow_alignment(placement, couple, &alignment);
}

void pgo_placement_init(struct pgo_placement *placement, const struct pgo_couple *couple) {
    *placement = (struct pgo_placement){0};
    if (pgo_is_unchanged(couple))
        return;
    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, couple);
    if (!pgo_is_only_optimised_otherwise(couple, alignment.partners))
        follow_alignment(placement, couple, &alignment);
}

void pgo_placement_deinit(struct pgo_placement *placement) {
    g_clear_pointer(&placement->places, g_free);
}

struct pgo_place pgo_place_in_host(const struct pgo_site *site, const struct pgo_outline *host,
                                   const struct pgo_site_index *index, bool probes) {
    struct pgo_place best = {0};
    int best_score = 0;
    struct pgo_postings near = pgo_sites_near_spot(index, site->spots.at[0]);
    for (uint32_t i = 0; i < MIN(near.len, (uint32_t)SITES_SEARCHED); i++) {
        const struct pgo_site *new = &host->sites.at[near.at[i].site];
        if (probes && (site->kind >= PGO_SITE_CALL) != (new->kind >= PGO_SITE_CALL))
            continue;
        int score = 2 * (int)pgo_overlap_spots(site, new) +
                    (new->location.discriminator == site->location.discriminator);
        if (score > best_score) {
            best = at_site(host, new);
            best_score = score;
        }
    }
    return best;
}
