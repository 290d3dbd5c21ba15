#include "match/affinity.h"

#include <math.h>

/* Probes are numbered densely, so that one exists says little; but their kinds and counts are exact.
 * Lines have telling gaps between them; but optimisation blurs their counts, and makes and removes calls. */
struct weights {
    float exists, exists_with_discriminator, both_at_end;
    float same_kind, other_kind, unsampled_call;
    float equal_counts, impossible_counts;
    float column, no_column;
};

static const struct weights line_weights = {
    .exists = 0.7F,
    .exists_with_discriminator = 1.5F,
    .both_at_end = 1.5F,
    .same_kind = 0.7F,
    .other_kind = -0.7F,
    .unsampled_call = -2,
    .equal_counts = 0.5F,
    .impossible_counts = -0.7F,
    .column = 2.4F,
    .no_column = -1.7F,
};

static const struct weights probe_weights = {
    .exists = 0.3F,
    .exists_with_discriminator = 0.3F,
    .both_at_end = 1,
    .same_kind = 0.7F,
    .other_kind = -4,
    .unsampled_call = -3,
    .equal_counts = 1,
    .impossible_counts = -2.5F,
    .column = 0.7F,
    .no_column = -0.4F,
};

static const float RENAMED_CALL = 2.5F, INDIRECT_CALL = 2.5F, OTHER_CALL = -3, NO_CALL = -4,
                   UNEXPLAINED_CALL = 2.5F, CONDITIONAL_PROLOGUE = -3;

/* By enum pgo_spot_overlap. A block probe's spots are only those of the code that follows it. */
static const float exact_trail[] = {-7, 5, 7}, vague_trail[] = {-0.4F, 1.5F, 2.5F};
static const float PER_DOUBLING_OFF_TRAIL = -0.7F, FAR_OFF_TRAIL = -3;

enum { SIGNIFICANT_COUNT = 8, MAX_TELLING_COLUMNS = 3 };

static const struct weights *weights_of(const struct pgo_couple *couple) {
    return couple->glossary->new->probes ? &probe_weights : &line_weights;
}

bool pgo_site_calls(const struct pgo_site *site, const struct pgo_name *callee) {
    uint32_t i = PGO_PARTITION_POINT(name, site->callees,
                                     site->callees.len > 1 && pgo_name_compare(*name, callee) < 0);
    return i < site->callees.len && site->callees.at[i] == callee;
}

enum pgo_call_relation pgo_relate_calls(const struct pgo_glossary *glossary, const struct pgo_site *old,
                                        const struct pgo_site *new) {
    if (old->callees.len == 0)
        return PGO_CALLS_UNKNOWN;
    if (new->kind < PGO_SITE_CALL)
        return PGO_CALLS_DIFFER;
    bool has_orphan = false;
    PGO_FOREACH (callee, old->callees) {
        const struct pgo_name *successor = glossary->successors[(*callee)->id];
        if ((successor && pgo_site_calls(new, successor)) ||
            (new->callees.len && glossary->ancestors[new->callees.at[0]->id] == *callee))
            return PGO_CALLS_SHARED;
        has_orphan |= !successor;
    }
    PGO_FOREACH (callee, new->callees)
        if (has_orphan && glossary->is_newcomer[(*callee)->id])
            return PGO_CALLS_RENAMED;
    /* Machine code does not name the callee behind a PLT entry. */
    return new->kind == PGO_SITE_INDIRECT_CALL || new->callees.len == 0 ? PGO_CALLS_INDIRECT
                                                                        : PGO_CALLS_DIFFER;
}

enum pgo_spot_overlap pgo_overlap_spots(const struct pgo_site *old, const struct pgo_site *new) {
    enum pgo_spot_overlap overlap = PGO_SPOTS_APART;
    for (uint32_t i = 0, j = 0; i < old->spots.len && j < new->spots.len;) {
        struct pgo_spot a = old->spots.at[i], b = new->spots.at[j];
        if (a.line == b.line && a.column == b.column)
            return PGO_SPOTS_SHARE_TOKEN;
        if (a.line == b.line)
            overlap = PGO_SPOTS_SHARE_LINE;
        if (a.line < b.line || (a.line == b.line && a.column < b.column))
            i++;
        else
            j++;
    }
    return overlap;
}

/* Had this call run, the profile would name its callee, unless that lies outside the program. */
static bool calls_profiled_code(const struct pgo_couple *couple, const struct pgo_site *new) {
    const struct pgo_outline *callee =
        new->callees.len ? pgo_outlines_find(couple->glossary->new, new->callees.at[0]) : NULL;
    return callee && callee->is_defined;
}

static float score_calls(const struct pgo_couple *couple, const struct pgo_site *old,
                         const struct pgo_site *new, float call_weight) {
    const struct weights *weights = weights_of(couple);
    bool is_call = new->kind >= PGO_SITE_CALL;
    switch (pgo_relate_calls(couple->glossary, old, new)) {
    case PGO_CALLS_SHARED:
        return call_weight;
    case PGO_CALLS_RENAMED:
        return RENAMED_CALL;
    case PGO_CALLS_INDIRECT:
        return INDIRECT_CALL;
    case PGO_CALLS_DIFFER:
        return is_call ? OTHER_CALL : NO_CALL;
    case PGO_CALLS_UNKNOWN:
        break;
    }
    if (old->kind == PGO_SITE_UNKNOWN)
        return is_call && old->count >= SIGNIFICANT_COUNT && calls_profiled_code(couple, new)
                   ? weights->unsampled_call
                   : 0;
    if (is_call != (old->kind >= PGO_SITE_CALL))
        return weights->other_kind;
    return is_call ? weights->same_kind : 0;
}

bool pgo_counts_agree(uint64_t a, uint64_t b) {
    float larger = (float)MAX(a, b);
    return larger - (float)MIN(a, b) <= 0.1F * larger + 2 * sqrtf(larger) + 2;
}

/* The new CFG ties this site's count to another's. Do the old counts, moved alike, obey that? */
static float score_counts(const struct pgo_couple *couple, const struct pgo_site *old,
                          const struct pgo_site *new) {
    if (new->bound == PGO_NO_SITE || !old->has_count)
        return 0;
    struct pgo_location location = couple->new->sites.at[new->bound].location;
    location.line_offset += old->location.line_offset - new->location.line_offset;
    uint32_t distance = new - &couple->new->sites.at[new->bound];
    uint32_t index = pgo_outline_site_near(couple->old, location, old - couple->old->sites.at - distance);
    if (index == PGO_NO_SITE || !couple->old->sites.at[index].has_count ||
        &couple->old->sites.at[index] == old)
        return 0;
    uint64_t bound = couple->old->sites.at[index].count;
    if (!pgo_counts_agree(old->count, bound))
        return new->equals_bound || old->count > bound ? weights_of(couple)->impossible_counts : 0;
    return new->equals_bound && MAX(old->count, bound) >= SIGNIFICANT_COUNT ? weights_of(couple)->equal_counts
                                                                            : 0;
}

/* The fewest lines between two of their spots; 0 if either has none. */
static uint32_t lines_between(const struct pgo_site *old, const struct pgo_site *new) {
    uint32_t least = old->spots.len && new->spots.len ? UINT32_MAX : 0;
    for (uint32_t i = 0, j = 0; i < old->spots.len && j < new->spots.len;) {
        const uint32_t a = old->spots.at[i].line, b = new->spots.at[j].line;
        least = MIN(least, MAX(a, b) - MIN(a, b));
        i += a < b;
        j += a >= b;
    }
    return least;
}

/* A vague trail may end a little beside its block, but seldom far from it. */
static float score_trail(const struct pgo_couple *couple, const struct pgo_site *old,
                         const struct pgo_site *new) {
    const enum pgo_spot_overlap overlap = pgo_overlap_spots(old, new);
    if (!couple->glossary->new->probes || old->kind >= PGO_SITE_CALL)
        return exact_trail[overlap];
    const unsigned doublings =
        overlap == PGO_SPOTS_APART ? g_bit_storage(lines_between(old, new) / 2) - 1 : 0;
    return vague_trail[overlap] + MAX(PER_DOUBLING_OFF_TRAIL * (float)doublings, FAR_OFF_TRAIL);
}

static float score_source(const struct pgo_couple *couple, const struct pgo_site *old,
                          const struct pgo_site *new) {
    const struct weights *weights = weights_of(couple);
    if (old->trail != PGO_TRAIL_UNKNOWN)
        return score_trail(couple, old, new);
    if (!old->columns || !new->columns)
        return 0;
    int shared = __builtin_popcountll(old->columns & new->columns),
        others = __builtin_popcountll(old->columns) - shared;
    return shared > others ? weights->column * (float)MIN(shared - others, MAX_TELLING_COLUMNS)
                           : weights->no_column;
}

static float score_existence(const struct pgo_couple *couple, const struct pgo_site *site) {
    return site->location.discriminator ? weights_of(couple)->exists_with_discriminator
                                        : weights_of(couple)->exists;
}

/* The line of the declaration holds the prologue, which no condition can have come to guard. */
static float score_prologue(const struct pgo_site *old, const struct pgo_site *new) {
    bool leaves_declaration = pgo_location_key(old->location) == 0 && new->location.line_offset != 0;
    return leaves_declaration && new->bound != PGO_NO_SITE && !new->equals_bound ? CONDITIONAL_PROLOGUE : 0;
}

static bool lies_far_after(const struct pgo_site *site, const struct pgo_site *previous) {
    return site->location.line_offset - previous->location.line_offset > PGO_FOREIGN_GAP;
}

/* Whether an old site can be the `last` of the new function. Records of line 0 and of other functions' lines
 * come after the end; and where nothing has moved, optimisation may have removed the closing brace. */
static bool may_end_function(const struct pgo_couple *couple, const struct pgo_site *old,
                             const struct pgo_site *last) {
    const struct pgo_site *next = old + 1, *end = couple->old->sites.at + couple->old->sites.len;
    if (couple->glossary->new->probes)
        return next == end;
    if (old > couple->old->sites.at && lies_far_after(old, old - 1))
        return false;
    if (couple->glossary->new->is_optimised && old->location.line_offset == last->location.line_offset &&
        next < end && next->location.line_offset == old->location.line_offset + 1 && next->callees.len == 0)
        next++;
    return next == end || lies_far_after(next, next - 1);
}

float pgo_affinity(const struct pgo_couple *couple, uint32_t old_site, uint32_t new_site, float call_weight) {
    const struct pgo_site *old = &couple->old->sites.at[old_site], *new = &couple->new->sites.at[new_site];
    float score =
        old->location.discriminator == new->location.discriminator ? score_existence(couple, old) : 0;
    if (new_site + 1 == couple->new->sites.len)
        score += weights_of(couple)->both_at_end * (may_end_function(couple, old, new) ? 1.0F : -1.0F);
    return score + score_calls(couple, old, new, call_weight) + score_counts(couple, old, new) +
           score_source(couple, old, new) + score_prologue(old, new);
}

float pgo_affinity_at_best(const struct pgo_couple *couple, uint32_t old_site, float call_weight) {
    const struct pgo_site *old = &couple->old->sites.at[old_site];
    return score_existence(couple, old) + (old->callees.len ? call_weight : 0);
}

float pgo_affinity_unexplained(const struct pgo_couple *couple, uint32_t new_site) {
    const struct pgo_site *new = &couple->new->sites.at[new_site];
    return score_existence(couple, new) / 3 + (new->callees.len ? UNEXPLAINED_CALL : 0);
}
