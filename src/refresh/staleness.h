/* The figures of LLVM's -report-profile-staleness, for comparing with what a compiler says.
 * What is invalid follows LLVM's definitions; what is recovered is what our matcher recovers. */
#pragma once

#include "match/correspondence.h"

struct pgo_staleness {
    struct pgo_tally profiled;       /* the new code's functions that have top-level samples */
    struct pgo_tally other_checksum; /* of those; the samples include such inlinees' */
    struct pgo_tally renamed;        /* inlinees too */
    uint64_t call_sites;
    struct pgo_stale_calls {
        uint64_t sites, samples;
    } invalid, recovered; /* the second is part of the first */
};

struct pgo_staleness pgo_measure_staleness(const struct pgo_profile *profile,
                                           const struct pgo_correspondence *correspondence);
