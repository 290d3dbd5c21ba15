#include "profile/summary.h"

#include "base/sort.h"
#include "profile/algebra.h"

static const uint32_t cutoffs[PGO_CUTOFF_COUNT] = {10000,  100000, 200000, 300000, 400000, 500000,
                                                   600000, 700000, 800000, 900000, 950000, 990000,
                                                   999000, 999900, 999990, 999999};

enum { SMALL_COUNTS = 1 << 11 };

typedef unsigned __int128 wide_sum;

/* Most counts are small, and are only tallied; the others are listed and sorted. */
struct counts {
    struct pgo_summary summary;
    wide_sum samples;
    PGO_VECTOR(uint64_t) large;
    uint64_t small[SMALL_COUNTS];
};

static void count_records(struct counts *counts, const struct pgo_samples *samples) {
    counts->summary.records += samples->lines.len;
    PGO_FOREACH (line, samples->lines) {
        if (line->count < SMALL_COUNTS)
            counts->small[line->count]++;
        else
            PGO_PUSH(counts->large, line->count);
    }
    PGO_FOREACH (inlinee, samples->inlinees)
        if (!((*inlinee)->attributes & PGO_DUPLICATED_INTO_BASE))
            count_records(counts, *inlinee);
}

static void add_up(struct counts *counts) {
    for (uint64_t count = 0; count < SMALL_COUNTS; count++) {
        counts->samples += (wide_sum)count * counts->small[count];
        if (counts->small[count])
            counts->summary.max_count = count;
    }
    PGO_FOREACH (count, counts->large) {
        counts->samples += *count;
        counts->summary.max_count = MAX(counts->summary.max_count, *count);
    }
    counts->summary.samples = MIN(counts->samples, UINT64_MAX);
}

/* Walks down from the largest count, taking all records of one count together. */
static void find_percentiles(const struct counts *counts, const uint32_t *rising, size_t count,
                             struct pgo_percentile *ret) {
    uint32_t large_left = counts->large.len, small_left = SMALL_COUNTS;
    struct pgo_percentile reached = {0};
    wide_sum covered = 0;
    for (size_t i = 0; i < count; i++) {
        reached.cutoff = rising[i];
        wide_sum wanted = counts->samples * reached.cutoff / PGO_MAX_CUTOFF;
        while (covered < wanted) {
            uint64_t records = 0;
            if (large_left) {
                reached.min_count = counts->large.at[large_left - 1];
                for (; large_left && counts->large.at[large_left - 1] == reached.min_count; large_left--)
                    records++;
            } else {
                reached.min_count = --small_left;
                records = counts->small[small_left];
            }
            reached.records += records;
            covered += (wide_sum)reached.min_count * records;
        }
        ret[i] = reached;
    }
}

enum { SHARD_COUNT = 64 };

/* The sums of the contexts of some functions. The name picks the shard, so that threads rarely wait. */
struct shard {
    GMutex lock;
    struct pgo_profile *sums;
};

struct pgo_summarizer {
    PGO_VECTOR(struct shard) shards; /* none without contexts */
    unsigned workers;
    struct counts by_worker[];
};

struct pgo_summarizer *pgo_summarizer_create(struct pgo_names *names, bool contexts, unsigned workers) {
    struct pgo_summarizer *summarizer =
        g_malloc0(sizeof *summarizer + workers * sizeof *summarizer->by_worker);
    summarizer->workers = workers;
    for (unsigned i = 0; contexts && i < SHARD_COUNT; i++)
        PGO_PUSH(summarizer->shards, (struct shard){.sums = pgo_profile_create(names)});
    PGO_FOREACH (shard, summarizer->shards)
        g_mutex_init(&shard->lock);
    return summarizer;
}

void pgo_summarizer_destroy(struct pgo_summarizer *summarizer) {
    if (!summarizer)
        return;
    PGO_FOREACH (shard, summarizer->shards) {
        g_mutex_clear(&shard->lock);
        pgo_profile_destroy(shard->sums);
    }
    PGO_FREE(summarizer->shards);
    for (unsigned i = 0; i < summarizer->workers; i++)
        PGO_FREE(summarizer->by_worker[i].large);
    g_free(summarizer);
}

static void count_function(struct counts *counts, const struct pgo_samples *function) {
    counts->summary.functions++;
    counts->summary.max_head = MAX(counts->summary.max_head, function->head);
    count_records(counts, function);
}

static void add_context(struct shard *shard, const struct pgo_samples *term) {
    g_mutex_lock(&shard->lock);
    struct pgo_function *sum = pgo_profile_function(shard->sums, (struct pgo_context){0}, term->name);
    pgo_samples_add_ranked(&shard->sums->arena, &sum->samples, term,
                           (struct pgo_term){.weight = 1, .precedence = 1});
    g_mutex_unlock(&shard->lock);
}

void pgo_summarizer_add(struct pgo_summarizer *summarizer, unsigned worker,
                        const struct pgo_samples *function) {
    if (summarizer->shards.len)
        add_context(&summarizer->shards.at[function->name->hash % SHARD_COUNT], function);
    else
        count_function(&summarizer->by_worker[worker], function);
}

static void join(struct counts *counts, const struct counts *other) {
    counts->summary.functions += other->summary.functions;
    counts->summary.max_head = MAX(counts->summary.max_head, other->summary.max_head);
    counts->summary.records += other->summary.records;
    for (size_t count = 0; count < SMALL_COUNTS; count++)
        counts->small[count] += other->small[count];
    PGO_FOREACH (count, other->large)
        PGO_PUSH(counts->large, *count);
}

struct pgo_summary pgo_summarizer_summary(struct pgo_summarizer *summarizer) {
    struct counts *all = summarizer->by_worker;
    PGO_FOREACH (shard, summarizer->shards) {
        pgo_profile_settle(shard->sums);
        PGO_FOREACH (sum, shard->sums->functions)
            count_function(all, &(*sum)->samples);
    }
    for (unsigned i = 1; i < summarizer->workers; i++)
        join(all, &summarizer->by_worker[i]);
    add_up(all);
    PGO_SORT_BY_KEY(count, all->large, *count);
    find_percentiles(all, cutoffs, PGO_CUTOFF_COUNT, all->summary.percentiles);
    return all->summary;
}

void pgo_summarizer_find(const struct pgo_summarizer *summarizer, struct pgo_percentile *percentile) {
    find_percentiles(summarizer->by_worker, &(uint32_t){percentile->cutoff}, 1, percentile);
}

struct walk {
    pgo_functions functions;
    struct pgo_summarizer *summarizer;
};

static struct pgo_error *count_functions(void *context, struct pgo_span span, unsigned worker) {
    const struct walk *walk = context;
    for (size_t i = span.first; i < span.end; i++)
        pgo_summarizer_add(walk->summarizer, worker, &walk->functions.at[i]->samples);
    return NULL;
}

struct pgo_summary pgo_functions_summary(const struct pgo_profile *profile, pgo_functions functions,
                                         const struct pgo_parallel *parallel) {
    unsigned workers = MIN(pgo_parallel_workers(parallel), functions.len / PGO_FUNCTIONS_PER_WALK + 1);
    PGO_OWNED(pgo_summarizer) *summarizer =
        pgo_summarizer_create(profile->names, profile->traits.contexts, workers);
    pgo_parallel_for_spans(parallel, NULL, functions.len, PGO_FUNCTIONS_PER_WALK, count_functions,
                           &(struct walk){functions, summarizer});
    return pgo_summarizer_summary(summarizer);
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
