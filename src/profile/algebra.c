#include "profile/algebra.h"

#include "base/saturate.h"

typedef int comparison(const void *, const void *);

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

/* Merges the sorted items from `split` on into the sorted ones before it. */
static void merge_tail(void *items, size_t split, size_t len, size_t size, comparison *compare) {
    char *first = items, *head = first + split * size;
    if (split == 0 || split == len || compare(head - size, head) < 0)
        return;
    g_autofree char *spare = g_memdup2(head, (len - split) * size);
    char *tail = spare + (len - split) * size;
    for (char *out = first + len * size; tail > spare;) {
        char **later = head > first && compare(head - size, tail - size) > 0 ? &head : &tail;
        memcpy(out -= size, *later -= size, size);
    }
}

#define MERGE_TAIL(vector, split, compare)                                                               \
    ((split) < (vector).len ? merge_tail((vector).at, split, (vector).len, sizeof *(vector).at, compare) \
                            : (void)0)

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

/* Adds lines or targets. Those that are new go to the end first, so that the others move only once. */
#define ADD_COUNTS(arena, sum, term, weight, compare)                        \
    do {                                                                     \
        uint32_t known = (sum).len, i = 0;                                   \
        if (known == 0)                                                      \
            PGO_RESERVE_IN(arena, sum, (term).len);                          \
        PGO_FOREACH (record, term) {                                         \
            uint64_t count = pgo_saturating_multiply(record->count, weight); \
            int order = 1;                                                   \
            while (i < known && (order = compare(&(sum).at[i], record)) < 0) \
                i++;                                                         \
            if (order == 0) {                                                \
                pgo_accumulate(&(sum).at[i++].count, count);                 \
            } else {                                                         \
                PGO_PUSH_IN(arena, sum, *record);                            \
                (sum).at[(sum).len - 1].count = count;                       \
            }                                                                \
        }                                                                    \
        MERGE_TAIL(sum, known, compare);                                     \
    } while (0)

static void add_targets(struct pgo_arena *arena, pgo_targets *sum, pgo_targets term, uint64_t weight) {
    ADD_COUNTS(arena, *sum, term, weight, compare_targets);
}

static void copy_ranked(struct pgo_arena *arena, const struct pgo_samples *samples, struct pgo_term how,
                        struct pgo_samples *ret) {
    *ret = (struct pgo_samples){
        .name = samples->name, .call_site = samples->call_site, .checksum = samples->checksum};
    pgo_samples_add_ranked(arena, ret, samples, how);
}

static void add_inlinees(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                         struct pgo_term how) {
    uint32_t known = sum->inlinees.len, i = 0;
    if (known == 0)
        PGO_RESERVE_IN(arena, sum->inlinees, term->inlinees.len);
    PGO_FOREACH (inlinee, term->inlinees) {
        int order = 1;
        while (i < known && (order = compare_inlinees(&sum->inlinees.at[i], inlinee)) < 0)
            i++;
        if (order == 0) {
            pgo_samples_add_ranked(arena, sum->inlinees.at[i++], *inlinee, how);
        } else {
            struct pgo_samples *copy = pgo_arena_alloc(arena, sizeof *copy);
            copy_ranked(arena, *inlinee, how, copy);
            PGO_PUSH_IN(arena, sum->inlinees, copy);
        }
    }
    MERGE_TAIL(sum->inlinees, known, compare_inlinees);
}

static inline void add_records(struct pgo_arena *arena, struct pgo_samples *sum,
                               const struct pgo_samples *term, struct pgo_term how) {
    ADD_COUNTS(arena, sum->lines, term->lines, how.weight, compare_lines);
    if (term->targets.len)
        add_targets(arena, &sum->targets, term->targets, how.weight);
    if (term->vtables.len)
        add_targets(arena, &sum->vtables, term->vtables, how.weight);
    if (term->inlinees.len)
        add_inlinees(arena, sum, term, how);
}

#define APPEND(arena, vector, more)                                       \
    do {                                                                  \
        PGO_RESERVE_IN(arena, vector, (size_t)(vector).len + (more).len); \
        PGO_FOREACH (item, more)                                          \
            (vector).at[(vector).len++] = *item;                          \
    } while (0)

static void append_records(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term) {
    APPEND(arena, sum->lines, term->lines);
    APPEND(arena, sum->targets, term->targets);
    APPEND(arena, sum->vtables, term->vtables);
    APPEND(arena, sum->inlinees, term->inlinees);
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
    add_records(arena, &copy, term, how);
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
        add_records(arena, version, term, how);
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
    copy_ranked(arena, samples, (struct pgo_term){.weight = weight}, ret);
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

/* Sorts the vector unless its keys rise strictly, and tells whether it did. */
#define SORT_IF_NEEDED(vector, compare)                                                        \
    ({                                                                                         \
        uint32_t next = 1;                                                                     \
        while (next < (vector).len && compare(&(vector).at[next - 1], &(vector).at[next]) < 0) \
            next++;                                                                            \
        if (next < (vector).len)                                                               \
            PGO_SORT(vector, compare);                                                         \
        next < (vector).len;                                                                   \
    })

#define NORMALIZE_COUNTS(vector, compare)                                       \
    do {                                                                        \
        if (!SORT_IF_NEEDED(vector, compare))                                   \
            break;                                                              \
        uint32_t last = 0;                                                      \
        for (uint32_t i = 1; i < (vector).len; i++) {                           \
            if (compare(&(vector).at[last], &(vector).at[i]) == 0)              \
                pgo_accumulate(&(vector).at[last].count, (vector).at[i].count); \
            else                                                                \
                (vector).at[++last] = (vector).at[i];                           \
        }                                                                       \
        (vector).len = last + 1;                                                \
    } while (0)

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
    MERGE_TAIL(samples->lines, known, compare_lines);
}

static void normalize_inlinees(struct pgo_arena *arena, struct pgo_samples *samples) {
    if (!SORT_IF_NEEDED(samples->inlinees, compare_inlinees))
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
    NORMALIZE_COUNTS(samples->lines, compare_lines);
    NORMALIZE_COUNTS(samples->targets, compare_targets);
    NORMALIZE_COUNTS(samples->vtables, compare_targets);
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
    APPEND(NULL, profile->conflicts, *conflicts);
    PGO_FREE(*conflicts);
}
