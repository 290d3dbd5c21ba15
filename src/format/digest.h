/* The figures of a profile, for which it need not be held in memory. */
#pragma once

#include "format/reader.h"
#include "profile/density.h"

struct pgo_digest {
    struct pgo_profile *profile; /* whole, but that its functions have only their totals and heads */
    struct pgo_body *bodies;     /* one for each of those */
    struct pgo_summary summary;
    pgo_percentiles percentiles; /* at the cutoffs that were asked for, or else at the summary's */
};

/* `digest` starts zeroed, must not outlive the reader, and needs pgo_digest_deinit() even after a failure. */
struct pgo_error *pgo_digest_init(struct pgo_digest *digest, const struct pgo_reader *reader,
                                  pgo_percentiles cutoffs, const struct pgo_parallel *parallel);
void pgo_digest_deinit(struct pgo_digest *digest);

/* Fills in the rest of a digest that was given a whole profile, and is otherwise zeroed. */
void pgo_digest_measure(struct pgo_digest *digest, pgo_percentiles cutoffs);
