/* Where a profile has too few samples. The profile's density is a mean over each function with all of its
 * inlinees, which hides a thinly sampled part behind a hot loop; here each part is judged by its own records.
 */
#pragma once

#include "profile/density.h"

/* An inlinee, and the way to it. */
struct pgo_inline_path {
    const struct pgo_samples *inlinee;
    const struct pgo_inline_path *caller; /* NULL if that is the top-level function */
};

struct pgo_sparse_part {
    const struct pgo_function *function;
    const struct pgo_inline_path *path; /* NULL for the function itself */
    struct pgo_body own;
    uint32_t order; /* hotter functions first, and within one as in the profile */
};

typedef PGO_VECTOR(struct pgo_sparse_part) pgo_sparse_parts;

struct pgo_sparse_report {
    uint64_t hot_count, hot_functions;
    pgo_sparse_parts functions;  /* the hottest first */
    pgo_sparse_parts inlinees;   /* of hot functions, the sparsest first */
    uint64_t unsampled_inlinees; /* of hot functions; not listed, because code that never ran is cold, not
                                    sparse */
    struct pgo_arena arena;
};

/* Finds the parts of hot functions whose own density is below `threshold`. `profile` outlives the report. */
void pgo_sparse_report_init(struct pgo_sparse_report *report, const struct pgo_profile *profile,
                            double threshold, const struct pgo_parallel *parallel);
void pgo_sparse_report_deinit(struct pgo_sparse_report *report);
