/* How alike two profiles are, by the measures of `llvm-profdata overlap`. Samples here are the counts of
 * lines, not the functions' totals. */
#pragma once

#include "base/share.h"
#include "profile/profile.h"

/* Arrays of two hold the base profile's value, and then the test profile's. */
enum pgo_side { PGO_BASE, PGO_TEST, PGO_SIDES };

/* A number of things that both profiles have, and that only one has. */
struct pgo_venn {
    uint64_t shared, only[PGO_SIDES];
};

double pgo_venn_overlap(struct pgo_venn venn);

/* A comparison of counts, record by record. */
struct pgo_sample_overlap {
    uint64_t samples[PGO_SIDES];
    uint64_t unique[PGO_SIDES]; /* in records that the other side lacks */
    uint64_t smaller, larger;   /* the sums of the smaller and of the larger count of each record */
    double similarity; /* from 0 to 1; it compares shares, so it ignores how long each recording was */
};

struct pgo_function_overlap {
    const struct pgo_function *function; /* from either profile */
    bool is_in[PGO_SIDES];
    struct pgo_sample_overlap counts;
    uint64_t max_count[PGO_SIDES];
    double moved; /* half the sum of the changes in its records' shares of the profile: all add up to at most
                     1 */
};

struct pgo_overlap {
    struct pgo_sample_overlap counts;
    struct pgo_venn functions, hot_functions, hot_records;
    PGO_VECTOR(struct pgo_function_overlap) by_function; /* those that moved most first */
};

/* Both profiles use one table of names, and outlive the result. */
void pgo_overlap_init(struct pgo_overlap *overlap, const struct pgo_profile *base,
                      const struct pgo_profile *test, const struct pgo_parallel *parallel);
void pgo_overlap_deinit(struct pgo_overlap *overlap);
