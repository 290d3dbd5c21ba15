#include "profile/algebra.h"

#include "base/saturate.h"
#include "profile/sorted.h"

static int compare_lines(const void *left, const void *right) {
    const struct pgo_line *a = left, *b = right;
    return pgo_location_compare(a->location, b->location);
}

static int compare_targets(const void *left, const void *right) {
    const struct pgo_target *a = left, *b = right;
    return pgo_call_compare(a->location, a->name, b->location, b->name);
}

static int compare_inlinees(const void *left, const void *right) {
    const struct pgo_samples *const *a = left, *const *b = right;
    return pgo_call_compare((*a)->call_site, (*a)->name, (*b)->call_site, (*b)->name);
}

/* Versions */

/* The rivals form a binary tree, in which each bit of the checksum picks a side. A third slot holds a
 * version's backlog: records that are still to be sorted in. */
enum { SIDES = 2, BACKLOG = SIDES };
G_STATIC_ASSERT(BACKLOG + 1 == PGO_RIVAL_SLOTS);

/* Finds what is in the slot, or puts empty samples there. */
static struct pgo_samples *rival_in(struct pgo_arena *arena, struct pgo_samples *samples, unsigned slot,
                                    uint64_t checksum) {
    if (!samples->rivals)
        samples->rivals =
            pgo_arena_copy(arena, (void *[PGO_RIVAL_SLOTS]){0}, PGO_RIVAL_SLOTS * sizeof(void *));
    if (!samples->rivals[slot]) {
        struct pgo_samples empty = {
            .name = samples->name, .call_site = samples->call_site, .checksum = checksum};
        samples->rivals[slot] = pgo_arena_copy(arena, &empty, sizeof empty);
    }
    return samples->rivals[slot];
}

static inline struct pgo_samples *version_of(struct pgo_arena *arena, struct pgo_samples *samples,
                                             uint64_t checksum) {
    for (uint64_t bits = checksum; samples->checksum != checksum; bits /= SIDES)
        samples = rival_in(arena, samples, bits % SIDES, checksum);
    return samples;
}

static void adopt_checksum_if_blank(struct pgo_samples *sum, uint64_t checksum) {
    if (!sum->checksum && !sum->total && !sum->head && !sum->rivals && !sum->lines.len && !sum->inlinees.len)
        sum->checksum = checksum;
}

/* Adding */

static void add_header(struct pgo_samples *sum, const struct pgo_samples *term, struct pgo_term how) {
    pgo_accumulate(&sum->total, pgo_saturating_multiply(term->total, how.weight));
    pgo_accumulate(&sum->head, pgo_saturating_multiply(term->head, how.weight));
    if (how.precedence > sum->precedence) {
        sum->precedence = how.precedence;
        sum->attributes = 0;
    }
    if (how.precedence == sum->precedence)
        sum->attributes |= term->attributes;
}

struct addition {
    struct pgo_arena *arena;
    struct pgo_term term;
};

static inline void add_line(struct addition how, struct pgo_line *sum, const struct pgo_line *term) {
    sum->location = term->location;
    pgo_accumulate(&sum->count, pgo_saturating_multiply(term->count, how.term.weight));
}

static inline void add_target(struct addition how, struct pgo_target *sum, const struct pgo_target *term) {
    *sum = (struct pgo_target){term->location, term->name, sum->count};
    pgo_accumulate(&sum->count, pgo_saturating_multiply(term->count, how.term.weight));
}

static void add_targets(struct addition how, pgo_targets *sum, pgo_targets term) {
    PGO_ADD_SORTED(how, *sum, term, compare_targets, add_target);
}

static struct pgo_samples blank_like(const struct pgo_samples *samples) {
    return (struct pgo_samples){
        .name = samples->name, .call_site = samples->call_site, .checksum = samples->checksum};
}

static inline void add_inlinee(struct addition how, struct pgo_samples **sum,
                               struct pgo_samples *const *term) {
    if (!*sum) {
        *sum = pgo_arena_alloc(how.arena, sizeof **sum);
        **sum = blank_like(*term);
    }
    pgo_samples_add_ranked(how.arena, *sum, *term, how.term);
}

static inline void add_records(struct addition how, struct pgo_samples *sum, const struct pgo_samples *term) {
    PGO_ADD_SORTED(how, sum->lines, term->lines, compare_lines, add_line);
    if (term->targets.len)
        add_targets(how, &sum->targets, term->targets);
    if (term->vtables.len)
        add_targets(how, &sum->vtables, term->vtables);
    if (term->inlinees.len)
        PGO_ADD_SORTED(how, sum->inlinees, term->inlinees, compare_inlinees, add_inlinee);
}

static void append_records(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term) {
    PGO_APPEND_IN(arena, sum->lines, term->lines);
    PGO_APPEND_IN(arena, sum->targets, term->targets);
    PGO_APPEND_IN(arena, sum->vtables, term->vtables);
    PGO_APPEND_IN(arena, sum->inlinees, term->inlinees);
}

static size_t record_count(const struct pgo_samples *samples) {
    return (size_t)samples->lines.len + samples->targets.len + samples->vtables.len + samples->inlinees.len;
}

/* Leaves `sum` in need of normalising. */
static void take_in_backlog(struct pgo_arena *arena, struct pgo_samples *sum) {
    if (sum->rivals[BACKLOG])
        append_records(arena, sum, g_steal_pointer(&sum->rivals[BACKLOG]));
}

/* Walking a large sum for each of many small terms would take quadratic time. */
static void add_to_backlog(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                           struct pgo_term how) {
    struct pgo_samples copy = {0}, *backlog = rival_in(arena, sum, BACKLOG, sum->checksum);
    add_records((struct addition){arena, how}, &copy, term);
    append_records(arena, backlog, &copy);
    if (record_count(backlog) > record_count(sum)) {
        take_in_backlog(arena, sum);
        pgo_samples_normalize_top(arena, sum);
    }
}

void pgo_samples_add_ranked(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                            struct pgo_term how) {
    enum { LARGE_RATIO = 256 };
    struct pgo_samples *version = version_of(arena, sum, term->checksum);
    add_header(version, term, how);
    if (how.precedence && record_count(version) > LARGE_RATIO * (record_count(term) + 1))
        add_to_backlog(arena, version, term, how);
    else
        add_records((struct addition){arena, how}, version, term);
    FOREACH_RIVAL (rival, term)
        pgo_samples_add_ranked(arena, sum, *rival, how);
}

void pgo_samples_add(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                     uint64_t weight) {
    adopt_checksum_if_blank(sum, term->checksum);
    pgo_samples_add_ranked(arena, sum, term, (struct pgo_term){.weight = weight});
}

void pgo_samples_copy(struct pgo_arena *arena, const struct pgo_samples *samples, uint64_t weight,
                      struct pgo_samples *ret) {
    *ret = blank_like(samples);
    pgo_samples_add_ranked(arena, ret, samples, (struct pgo_term){.weight = weight});
}

/* Absorbing and normalising */

static void append_version(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term) {
    add_header(sum, term, (struct pgo_term){.weight = 1, .precedence = term->precedence});
    append_records(arena, sum, term);
}

void pgo_samples_absorb(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term) {
    adopt_checksum_if_blank(sum, term->checksum);
    append_version(arena, version_of(arena, sum, term->checksum), term);
    FOREACH_RIVAL (rival, term)
        pgo_samples_absorb(arena, sum, *rival);
}

static void give_targets_lines(struct pgo_arena *arena, struct pgo_samples *samples) {
    uint32_t known = samples->lines.len, i = 0;
    PGO_FOREACH (target, samples->targets) {
        if (target > samples->targets.at && pgo_location_compare(target[-1].location, target->location) == 0)
            continue;
        int order = 1;
        while (i < known &&
               (order = pgo_location_compare(samples->lines.at[i].location, target->location)) < 0)
            i++;
        if (order != 0)
            PGO_PUSH_IN(arena, samples->lines, (struct pgo_line){.location = target->location});
    }
    PGO_MERGE_TAIL(samples->lines, known, compare_lines);
}

static void normalize_inlinees(struct pgo_arena *arena, struct pgo_samples *samples) {
    if (!PGO_SORT_IF_NEEDED(samples->inlinees, compare_inlinees))
        return;
    struct pgo_samples **inlinees = samples->inlinees.at;
    uint32_t kept = 0;
    for (uint32_t first = 0, end; first < samples->inlinees.len; first = end) {
        for (end = first + 1;
             end < samples->inlinees.len && compare_inlinees(&inlinees[first], &inlinees[end]) == 0; end++)
            pgo_samples_absorb(arena, inlinees[first], inlinees[end]);
        if (end > first + 1)
            pgo_samples_normalize_top(arena, inlinees[first]);
        inlinees[kept++] = inlinees[first];
    }
    samples->inlinees.len = kept;
}

void pgo_samples_normalize_top(struct pgo_arena *arena, struct pgo_samples *samples) {
    const struct addition how = {arena, {.weight = 1}};
    PGO_NORMALIZE(how, samples->lines, compare_lines, add_line);
    PGO_NORMALIZE(how, samples->targets, compare_targets, add_target);
    PGO_NORMALIZE(how, samples->vtables, compare_targets, add_target);
    give_targets_lines(arena, samples);
    normalize_inlinees(arena, samples);
    FOREACH_RIVAL (rival, samples)
        pgo_samples_normalize_top(arena, *rival);
}

static void normalize_below(struct pgo_arena *arena, const struct pgo_samples *samples) {
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_samples_normalize(arena, *inlinee);
    FOREACH_RIVAL (rival, samples)
        normalize_below(arena, *rival);
}

void pgo_samples_normalize(struct pgo_arena *arena, struct pgo_samples *samples) {
    normalize_below(arena, samples);
    pgo_samples_normalize_top(arena, samples);
}

/* Settling */

static void take_in_backlogs(struct pgo_arena *arena, struct pgo_samples *samples) {
    if (samples->rivals)
        take_in_backlog(arena, samples);
    FOREACH_RIVAL (rival, samples)
        take_in_backlogs(arena, *rival);
}

static const struct pgo_samples *best_version(const struct pgo_samples *samples) {
    const struct pgo_samples *best = samples;
    FOREACH_RIVAL (rival, samples) {
        const struct pgo_samples *other = best_version(*rival);
        if ((PGO_COMPARE(other->checksum != 0, best->checksum != 0) ?: PGO_COMPARE(other->total, best->total)
                                                                    ?: PGO_COMPARE(other->checksum, best->checksum)) > 0)
            best = other;
    }
    return best;
}

static void yield_to(struct pgo_arena *arena, const struct pgo_samples *version, struct pgo_samples *winner,
                     pgo_conflicts *conflicts) {
    if (version->checksum == 0 && winner->checksum != 0)
        append_version(arena, winner, version);
    else if (version->checksum != winner->checksum)
        PGO_PUSH(*conflicts,
                 (struct pgo_conflict){winner->name, version->checksum, winner->checksum, version->total});
    FOREACH_RIVAL (rival, version)
        yield_to(arena, *rival, winner, conflicts);
}

void pgo_samples_settle(struct pgo_arena *arena, struct pgo_samples *samples, pgo_conflicts *conflicts) {
    if (samples->rivals) {
        take_in_backlogs(arena, samples);
        struct pgo_samples winner = *best_version(samples);
        winner.name = samples->name;
        winner.call_site = samples->call_site;
        winner.rivals = NULL;
        yield_to(arena, samples, &winner, conflicts);
        pgo_samples_normalize_top(arena, &winner);
        *samples = winner;
    }
    samples->precedence = 0;
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_samples_settle(arena, *inlinee, conflicts);
}

void pgo_profile_settle(struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        pgo_samples_settle(&profile->arena, &(*function)->samples, &profile->conflicts);
}

struct pgo_function *pgo_profile_absorb(struct pgo_profile *profile, struct pgo_function *function) {
    struct pgo_function *sum = pgo_profile_insert(profile, function);
    if (sum != function)
        pgo_samples_absorb(&profile->arena, &sum->samples, &function->samples);
    return sum;
}

void pgo_profile_normalize(struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        pgo_samples_normalize_top(&profile->arena, &(*function)->samples);
    pgo_profile_settle(profile);
}

void pgo_profile_take_in(struct pgo_profile *profile, struct pgo_function *functions, size_t count) {
    g_autoptr(GHashTable) repeated = g_hash_table_new(NULL, NULL);
    PGO_LOCAL_VECTOR(struct pgo_samples *, sums);
    for (size_t i = 0; i < count; i++) {
        struct pgo_function *sum = pgo_profile_absorb(profile, &functions[i]);
        if (sum != &functions[i] && g_hash_table_add(repeated, sum))
            PGO_PUSH(sums, &sum->samples);
    }
    PGO_FOREACH (sum, sums) {
        pgo_samples_normalize_top(&profile->arena, *sum);
        pgo_samples_settle(&profile->arena, *sum, &profile->conflicts);
    }
}

void pgo_profile_take_conflicts(struct pgo_profile *profile, pgo_conflicts *conflicts) {
    PGO_APPEND_IN(NULL, profile->conflicts, *conflicts);
    PGO_FREE(*conflicts);
}
