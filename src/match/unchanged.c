#include "match/unchanged.h"

#include "base/parallel.h"

enum {
    GAP_AFTER_END = 3, /* lines */
    SITES_SEARCHED = 256,
};

bool pgo_is_line_zero(const struct pgo_outline *outline, const struct pgo_site *site) {
    return outline->declaration.line && !outline->checksum && !site->is_compiled &&
           site->location.line_offset == pgo_line_zero(outline);
}

bool pgo_is_foreign_line(const struct pgo_couple *couple, const struct pgo_site *site) {
    const struct pgo_outline *old = couple->old, *new = couple->new;
    uint32_t offset = site->location.line_offset;
    uint32_t before = PGO_PARTITION_POINT(other, old->sites, other->location.line_offset < offset);
    uint32_t gap = offset - (before ? old->sites.at[before - 1].location.line_offset : 0);
    bool is_past_end = new->sites.len && offset > new->sites.at[new->sites.len - 1].location.line_offset;
    return !couple->glossary->new->probes &&
           (gap > (is_past_end ? GAP_AFTER_END : PGO_FOREIGN_GAP) || (is_past_end && offset > INT16_MAX));
}

static bool shares_callee(const struct pgo_couple *couple, const struct pgo_site *old,
                          const struct pgo_site *new) {
    return pgo_relate_calls(couple->glossary, old, new) == PGO_CALLS_SHARED;
}

/* The new sites around `index`: a call does not stray far. */
static struct pgo_span surroundings(const struct pgo_outline *outline, uint32_t index) {
    return (struct pgo_span){index - MIN(index, (uint32_t)SITES_SEARCHED),
                             MIN(index + SITES_SEARCHED, outline->sites.len)};
}

/* Whether the old record at the place of this new call, if there is one, allows that the call was there. */
static bool leaves_room_for(const struct pgo_couple *couple, const struct pgo_site *call) {
    uint32_t index = pgo_outline_site_at(couple->old, call->location);
    const struct pgo_site *old = index == PGO_NO_SITE ? NULL : &couple->old->sites.at[index];
    if (old && old->callees.len)
        return shares_callee(couple, old, call);
    return call->starts_block && (!old || old->count == 0);
}

/* Whether the block that leads to this new call goes on after `line`, which is then not its condition. */
static bool is_decided_after(const struct pgo_outline *outline, const struct pgo_site *call, uint32_t line) {
    uint32_t index = call->starts_block ? call->bound : PGO_NO_SITE;
    for (int steps = 0; index != PGO_NO_SITE && steps < SITES_SEARCHED; steps++) {
        const struct pgo_site *site = &outline->sites.at[index];
        if (site->location.line_offset > line && site->location.line_offset < call->location.line_offset)
            return true;
        index = site->starts_block ? PGO_NO_SITE : site->bound;
    }
    return false;
}

/* A call can lose its discriminator when it is merged with another, and a tail call that is folded into a
 * conditional jump takes the line of the condition. */
static bool is_misplaced_by_compiler(const struct pgo_couple *couple, const struct pgo_site *old,
                                     uint32_t index) {
    const struct pgo_site *sites = couple->new->sites.at;
    struct pgo_span span = surroundings(couple->new, index);
    for (const struct pgo_site *call = sites + span.first; call < sites + span.end; call++) {
        bool on_line = call->location.line_offset == old->location.line_offset;
        if (!shares_callee(couple, old, call) && !(on_line && call->kind == PGO_SITE_INDIRECT_CALL))
            continue;
        if (on_line && (old->location.discriminator == 0 || sites[index].kind == PGO_SITE_PLAIN))
            return true;
        if (sites[index].kind == PGO_SITE_PLAIN && leaves_room_for(couple, call) &&
            !is_decided_after(couple->new, call, old->location.line_offset))
            return true;
    }
    return false;
}

/* Merged code can get the column of its statement's first token, which no instruction had. */
static bool columns_agree(const struct pgo_site *old, const struct pgo_site *new) {
    int shared = __builtin_popcountll(old->columns & new->columns);
    uint64_t others = old->columns & ~new->columns;
    if (others && new->spots.len && old->spots.at[0].column < new->spots.at[0].column)
        others &= ~(1ULL << old->spots.at[0].column % 64);
    return !new->columns || !others || __builtin_popcountll(others) < shared;
}

static bool line_stands(const struct pgo_couple *couple, const struct pgo_site *old) {
    if (pgo_is_line_zero(couple->old, old))
        return old->location.line_offset == pgo_line_zero(couple->new);
    uint32_t index = pgo_outline_site_near(couple->new, old->location, old - couple->old->sites.at);
    if (index == PGO_NO_SITE && old->trail == PGO_TRAIL_FOLLOWED)
        return old->location.line_offset == pgo_site_along_trail(old, couple->new).line_offset &&
               (couple->glossary->new->is_optimised || old->location.discriminator == 0);
    if (index == PGO_NO_SITE)
        return old->trail == PGO_TRAIL_UNKNOWN &&
               (old->location.line_offset == pgo_line_zero(couple->new) || pgo_is_foreign_line(couple, old));
    const struct pgo_site *new = &couple->new->sites.at[index];
    if (pgo_relate_calls(couple->glossary, old, new) == PGO_CALLS_DIFFER &&
        !is_misplaced_by_compiler(couple, old, index))
        return false;
    if (old->trail == PGO_TRAIL_UNKNOWN)
        return columns_agree(old, new);
    return old->trail == PGO_TRAIL_FOLLOWED && pgo_overlap_spots(old, new) != PGO_SPOTS_APART;
}

/* The checksums agree, so only calls can have changed places. A call in a block without probes, such as a
 * landing pad, turns up at an arbitrary probe when it is inlined. */
static bool probe_stands(const struct pgo_couple *couple, const struct pgo_site *old) {
    uint32_t index = pgo_outline_site_at(couple->new, old->location);
    if (index == PGO_NO_SITE || old->kind < PGO_SITE_CALL || old->count == 0)
        return true;
    const struct pgo_site *sites = couple->new->sites.at;
    if (sites[index].kind == PGO_SITE_PLAIN)
        return true;
    bool differs = pgo_relate_calls(couple->glossary, old, &sites[index]) == PGO_CALLS_DIFFER;
    bool is_elsewhere =
        old->trail == PGO_TRAIL_FOLLOWED && pgo_overlap_spots(old, &sites[index]) == PGO_SPOTS_APART;
    struct pgo_span span = surroundings(couple->new, index);
    for (size_t i = span.first; (differs || is_elsewhere) && i < span.end; i++)
        if (shares_callee(couple, old, &sites[i]) &&
            (differs || pgo_overlap_spots(old, &sites[i]) == PGO_SPOTS_SHARE_TOKEN))
            return false;
    return true;
}

bool pgo_is_unchanged(const struct pgo_couple *couple) {
    if (couple->old->checksum != couple->new->checksum)
        return false;
    PGO_FOREACH (site, couple->old->sites)
        if (!(couple->glossary->new->probes ? probe_stands : line_stands)(couple, site))
            return false;
    return true;
}

/* A call that is inlined may leave no code of its own. */
static bool may_have_vanished(const struct pgo_couple *couple, const struct pgo_site *old) {
    if (old->trail != PGO_TRAIL_UNKNOWN)
        return old->trail == PGO_TRAIL_FOLLOWED &&
               old->location.line_offset == pgo_site_along_trail(old, couple->new).line_offset;
    if (pgo_is_line_zero(couple->old, old))
        return old->location.line_offset == pgo_line_zero(couple->new);
    const uint32_t index = pgo_outline_site_at(couple->new, old->location);
    return index == PGO_NO_SITE || (old->callees.len && couple->new->sites.at[index].kind == PGO_SITE_PLAIN);
}

bool pgo_is_only_optimised_otherwise(const struct pgo_couple *couple, const uint32_t *partners) {
    if (!couple->glossary->new->is_optimised || couple->glossary->new->probes ||
        couple->old->checksum != couple->new->checksum)
        return false;
    uint32_t paired = 0;
    for (uint32_t i = 0; i < couple->old->sites.len; i++) {
        const struct pgo_site *old = &couple->old->sites.at[i];
        const bool is_paired = partners[i] != PGO_NO_SITE;
        if (is_paired ? pgo_location_compare(old->location, couple->new->sites.at[partners[i]].location) != 0
                      : !may_have_vanished(couple, old))
            return false;
        paired += is_paired;
    }
    return 2 * paired > couple->old->sites.len;
}
