#include "profile/summary.h"

#include "profile/algebra.h"

static const uint32_t cutoffs[PGO_CUTOFF_COUNT] = {10000,  100000, 200000, 300000, 400000, 500000,
                                                   600000, 700000, 800000, 900000, 950000, 990000,
                                                   999000, 999900, 999990, 999999};

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS };

typedef unsigned __int128 wide_sum;

/* Most counts are small, and are only tallied; the others are listed and sorted. */
struct census {
    struct pgo_summary summary;
    wide_sum samples;
    PGO_VECTOR(uint64_t) large;
    uint64_t small[DIGIT_VALUES];
};

static void count_records(struct census *census, const struct pgo_samples *samples) {
    census->summary.records += samples->lines.len;
    PGO_FOREACH (line, samples->lines) {
        if (line->count < DIGIT_VALUES)
            census->small[line->count]++;
        else
            PGO_PUSH(census->large, line->count);
    }
    PGO_FOREACH (inlinee, samples->inlinees)
        if (!((*inlinee)->attributes & PGO_DUPLICATED_INTO_BASE))
            count_records(census, *inlinee);
}

/* A radix sort: qsort() would take longer than the rest of writing a profile. */
static void sort_large_counts(struct census *census) {
    uint32_t len = census->large.len;
    g_autofree uint64_t *spare = g_new(uint64_t, len);
    for (unsigned shift = 0; len && shift < 64 && census->summary.max_count >> shift; shift += DIGIT_BITS) {
        uint64_t *counts = census->large.at;
        uint32_t starts[DIGIT_VALUES + 1] = {0};
        for (uint32_t i = 0; i < len; i++)
            starts[(counts[i] >> shift) % DIGIT_VALUES + 1]++;
        for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
            starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < len; i++)
            spare[starts[(counts[i] >> shift) % DIGIT_VALUES]++] = counts[i];
        census->large.at = spare;
        spare = counts;
    }
}

static void add_up(struct census *census) {
    for (uint64_t count = 0; count < DIGIT_VALUES; count++) {
        census->samples += (wide_sum)count * census->small[count];
        if (census->small[count])
            census->summary.max_count = count;
    }
    PGO_FOREACH (count, census->large) {
        census->samples += *count;
        census->summary.max_count = MAX(census->summary.max_count, *count);
    }
    census->summary.samples = MIN(census->samples, UINT64_MAX);
}

/* Walks down from the largest count, taking all records of one count together. */
static void find_percentiles(struct census *census) {
    uint32_t large_left = census->large.len, small_left = DIGIT_VALUES;
    struct pgo_percentile reached = {0};
    wide_sum covered = 0;
    for (size_t i = 0; i < PGO_CUTOFF_COUNT; i++) {
        reached.cutoff = cutoffs[i];
        wide_sum wanted = census->samples * reached.cutoff / PGO_MAX_CUTOFF;
        while (covered < wanted) {
            uint64_t records = 0;
            if (large_left) {
                reached.min_count = census->large.at[large_left - 1];
                for (; large_left && census->large.at[large_left - 1] == reached.min_count; large_left--)
                    records++;
            } else {
                reached.min_count = --small_left;
                records = census->small[small_left];
            }
            reached.records += records;
            covered += (wide_sum)reached.min_count * records;
        }
        census->summary.percentiles[i] = reached;
    }
}

struct walk {
    pgo_functions functions;
    struct census *censuses; /* one for each worker */
};

static struct pgo_error *count_functions(void *context, struct pgo_span span, unsigned worker) {
    const struct walk *walk = context;
    struct census *census = &walk->censuses[worker];
    for (size_t i = span.first; i < span.end; i++) {
        census->summary.max_head = MAX(census->summary.max_head, walk->functions.at[i]->samples.head);
        count_records(census, &walk->functions.at[i]->samples);
    }
    return NULL;
}

static void join_census(struct census *census, struct census *other) {
    census->summary.max_head = MAX(census->summary.max_head, other->summary.max_head);
    census->summary.records += other->summary.records;
    for (size_t count = 0; count < DIGIT_VALUES; count++)
        census->small[count] += other->small[count];
    PGO_FOREACH (count, other->large)
        PGO_PUSH(census->large, *count);
    PGO_FREE(other->large);
}

static struct pgo_summary summarize(pgo_functions functions, const struct pgo_parallel *parallel) {
    unsigned workers = MIN(pgo_parallel_workers(parallel), functions.len / PGO_FUNCTIONS_PER_WALK + 1);
    g_autofree struct census *census = g_new0(struct census, workers);
    pgo_parallel_for_spans(parallel, NULL, functions.len, PGO_FUNCTIONS_PER_WALK, count_functions,
                           &(struct walk){functions, census});
    for (unsigned i = 1; i < workers; i++)
        join_census(census, &census[i]);
    census->summary.functions = functions.len;
    add_up(census);
    sort_large_counts(census);
    find_percentiles(census);
    PGO_FREE(census->large);
    return census->summary;
}

struct pgo_summary pgo_functions_summary(const struct pgo_profile *profile, pgo_functions functions,
                                         const struct pgo_parallel *parallel) {
    if (!profile->traits.contexts)
        return summarize(functions, parallel);
    PGO_OWNED(pgo_profile) *sums = pgo_profile_create(profile->names);
    PGO_FOREACH (function, functions) {
        const struct pgo_samples *term = &(*function)->samples;
        pgo_samples_add_ranked(&sums->arena,
                               &pgo_profile_function(sums, (struct pgo_context){0}, term->name)->samples,
                               term, (struct pgo_term){.weight = 1, .precedence = 1});
    }
    pgo_profile_settle(sums);
    return summarize(sums->functions, parallel);
}

struct pgo_summary pgo_profile_summary(const struct pgo_profile *profile,
                                       const struct pgo_parallel *parallel) {
    return pgo_functions_summary(profile, profile->functions, parallel);
}

uint64_t pgo_summary_threshold(const struct pgo_summary *summary, uint32_t cutoff) {
    if (cutoff == 0)
        return UINT64_MAX;
    size_t i = 0;
    while (i + 1 < PGO_CUTOFF_COUNT && summary->percentiles[i].cutoff < cutoff)
        i++;
    return summary->percentiles[i].min_count;
}
