/* From recordings and the binaries that ran to a sample profile without calling contexts. */
#pragma once

#include "base/parallel.h"
#include "counts/ledger.h"
#include "profile/profile.h"

struct pgo_gen_options {
    const char *const *recordings; /* paths; at least one, then NULL */
    const char *const *binaries;   /* the same */
    bool ignore_probes;            /* make a line profile even of a binary that has pseudo-probes */
    bool symbol_list;              /* list every function of the binaries in the profile */
    struct pgo_parallel parallel;
};

/* What became of a range: the code that ran straight from one branch's target to the next branch. */
enum pgo_range_fate {
    PGO_RANGE_USED,
    PGO_RANGE_NO_DEBUG_INFO, /* it is in no known function */
    PGO_RANGE_IMPOSSIBLE,    /* it runs backwards or past a jump, or an end is not an instruction */
    PGO_RANGE_NO_CFG,        /* it is in a function of which BOLT builds no control-flow graph */
    PGO_RANGE_FATES,
};

struct pgo_gen_tally {
    uint64_t samples[PGO_SAMPLE_FATES];
    uint64_t ranges[PGO_RANGE_FATES];
};

/* It is an error if a binary is not the recorded one, or if nothing can be learnt about it.
 * On success the caller destroys `*ret`, whose names are in `names`. */
struct pgo_error *pgo_gen(const struct pgo_gen_options *options, struct pgo_names *names,
                          struct pgo_gen_tally *tally, struct pgo_profile **ret);
