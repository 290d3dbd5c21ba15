/* The distribution of a profile's counts, from which compilers tell hot code from cold. */
#pragma once

#include "profile/profile.h"

/* Cutoffs are parts per million of all samples. */
enum { PGO_HOT_CUTOFF = 990000, PGO_COLD_CUTOFF = 999999, PGO_MAX_CUTOFF = 1000000, PGO_CUTOFF_COUNT = 16 };

/* The `records` counts of at least `min_count` make up the share `cutoff` of all samples. */
struct pgo_percentile {
    uint32_t cutoff;
    uint64_t min_count, records;
};

typedef PGO_VECTOR(struct pgo_percentile) pgo_percentiles;

struct pgo_summary {
    uint64_t samples; /* the sum of the counts of all lines */
    uint64_t max_count, max_head;
    uint64_t records, functions;
    struct pgo_percentile percentiles[PGO_CUTOFF_COUNT]; /* at LLVM's cutoffs, rising */
};

/* As LLVM computes it: the contexts of a function are summed first, and an inlinee that is duplicated into
 * its base counts only there. */
struct pgo_summary pgo_profile_summary(const struct pgo_profile *profile,
                                       const struct pgo_parallel *parallel);

/* The same for some of the profile's functions. */
struct pgo_summary pgo_functions_summary(const struct pgo_profile *profile, pgo_functions functions,
                                         const struct pgo_parallel *parallel);

/* Builds a summary from functions, or `contexts`, that are seen one at a time, by up to `workers` threads. */
struct pgo_summarizer;

struct pgo_summarizer *pgo_summarizer_create(struct pgo_names *names, bool contexts, unsigned workers);
void pgo_summarizer_destroy(struct pgo_summarizer *summarizer);
PGO_DEFINE_OWNED(pgo_summarizer)

void pgo_summarizer_add(struct pgo_summarizer *summarizer, unsigned worker,
                        const struct pgo_samples *function);

/* Only once, and nothing may be added afterwards. */
struct pgo_summary pgo_summarizer_summary(struct pgo_summarizer *summarizer);

/* After that, fills in the percentile at a cutoff of its own. */
void pgo_summarizer_find(const struct pgo_summarizer *summarizer, struct pgo_percentile *percentile);

/* The smallest count within the first percentile that reaches `cutoff`. */
uint64_t pgo_summary_threshold(const struct pgo_summary *summary, uint32_t cutoff);

/* A count is hot if it is at least this. */
static inline uint64_t pgo_summary_hot(const struct pgo_summary *summary) {
    return pgo_summary_threshold(summary, PGO_HOT_CUTOFF);
}

/* A count is cold if it is at most this. */
static inline uint64_t pgo_summary_cold(const struct pgo_summary *summary) {
    return pgo_summary_threshold(summary, PGO_COLD_CUTOFF);
}
