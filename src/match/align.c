#include "match/align.h"

#include "match/doubt.h"
#include "match/search.h"

enum { FEW_SITES = 8 };

/* Writes the partners that the old sites have if all move by `shift`, and tells whether each has one. */
static bool fit_rigidly(const struct pgo_couple *couple, uint32_t shift, uint32_t *partners) {
    for (uint32_t i = 0; i < couple->old->sites.len; i++) {
        const struct pgo_site *old = &couple->old->sites.at[i];
        partners[i] =
            pgo_outline_site_at(couple->new, (struct pgo_location){old->location.line_offset + shift,
                                                                   old->location.discriminator});
        if (partners[i] == PGO_NO_SITE || old->trail != PGO_TRAIL_UNKNOWN ||
            pgo_relate_calls(couple->glossary, old, &couple->new->sites.at[partners[i]]) == PGO_CALLS_DIFFER)
            return false;
    }
    return true;
}

/* A few lines are too little evidence to pay for a shift, so the search would rather drop some. But if just
 * one shift has a place for them all, then lines were added or removed above them. */
static void prefer_rigid_shift(const struct pgo_couple *couple, uint32_t *partners) {
    uint32_t count = couple->old->sites.len, fits = 0, trial[FEW_SITES], fitting[FEW_SITES];
    if (couple->glossary->new->probes || couple->glossary->new->is_optimised || count < 2 ||
        count > FEW_SITES)
        return;
    struct pgo_location first = couple->old->sites.at[0].location;
    bool drops_any = false;
    for (uint32_t i = 0; i < count; i++)
        drops_any |= partners[i] == PGO_NO_SITE;
    /* The line of the declaration cannot move. */
    if (!drops_any || first.line_offset == 0)
        return;
    PGO_FOREACH (new, couple->new->sites)
        if (new->location.discriminator == first.discriminator &&
            fit_rigidly(couple, new->location.line_offset - first.line_offset, trial) && fits++ == 0)
            memcpy(fitting, trial, count * sizeof *trial);
    if (fits == 1)
        memcpy(partners, fitting, count * sizeof *partners);
}

/* Only a diff can show that two lines were joined. */
static bool may_share(const struct pgo_couple *couple, uint32_t old, uint32_t rival) {
    return !couple->glossary->new->probes && couple->old->sites.at[old].trail == PGO_TRAIL_FOLLOWED &&
           couple->old->sites.at[rival].trail == PGO_TRAIL_FOLLOWED;
}

/* Leaves a new site that was taken twice to the better claim. Returns an old site for each new one. */
static uint32_t *settle_claims(const struct pgo_anchors *anchors, uint32_t *partners) {
    const struct pgo_couple *couple = anchors->couple;
    uint32_t *claimants = pgo_no_indices(couple->new->sites.len);
    for (uint32_t old = 0; old < couple->old->sites.len; old++) {
        uint32_t new = partners[old];
        if (new >= couple->new->sites.len)
            continue;
        uint32_t rival = claimants[new];
        if (rival == PGO_NO_SITE) {
            claimants[new] = old;
        } else if (!may_share(couple, old, rival)) {
            bool wins = pgo_anchors_affinity(anchors, old, new) > pgo_anchors_affinity(anchors, rival, new);
            partners[wins ? rival : old] = PGO_NO_SITE;
            claimants[new] = wins ? old : rival;
        }
    }
    return claimants;
}

/* The share of what each side has that the other accounts for. */
static void measure(const struct pgo_anchors *anchors, const uint32_t *claimants,
                    struct pgo_alignment *alignment) {
    const struct pgo_couple *couple = anchors->couple;
    const uint32_t *partners = alignment->partners;
    float found = 0, sought = 0;
    for (uint32_t old = 0; old < couple->old->sites.len; old++) {
        float at_best = pgo_affinity_at_best(couple, old, anchors->weights[old]);
        sought += at_best;
        if (partners[old] == PGO_NO_SITE)
            continue;
        enum pgo_call_relation relation = pgo_relate_calls(couple->glossary, &couple->old->sites.at[old],
                                                           &couple->new->sites.at[partners[old]]);
        alignment->shared_calls += relation == PGO_CALLS_SHARED;
        if (relation != PGO_CALLS_DIFFER && pgo_anchors_affinity(anchors, old, partners[old]) > 0)
            found += at_best;
        if (old > 0 && partners[old - 1] != PGO_NO_SITE &&
            pgo_shift_of_partner(couple, partners, old - 1) != pgo_shift_of_partner(couple, partners, old))
            found--;
    }
    float plain = 0;
    for (uint32_t new = 0; new < couple->new->sites.len; new++)
        if (claimants[new] == PGO_NO_SITE)
            *(couple->new->sites.at[new].callees.len ? &sought : &plain) +=
                pgo_affinity_unexplained(couple, new);
    alignment->coverage = found > 0 ? found / sought : 0;
    alignment->similarity = found > 0 ? found / (sought + plain) : 0;
}

void pgo_alignment_init(struct pgo_alignment *alignment, const struct pgo_couple *couple) {
    PGO_GUARD(pgo_anchors_deinit) struct pgo_anchors anchors;
    pgo_anchors_init(&anchors, couple);
    *alignment = (struct pgo_alignment){.partners = pgo_search_partners(&anchors)};
    prefer_rigid_shift(couple, alignment->partners);
    g_autofree uint32_t *claimants = settle_claims(&anchors, alignment->partners);
    measure(&anchors, claimants, alignment);
    pgo_withdraw_doubtful(&anchors, claimants, alignment->partners);
}

void pgo_alignment_deinit(struct pgo_alignment *alignment) {
    g_clear_pointer(&alignment->partners, g_free);
}
