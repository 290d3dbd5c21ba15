/* What `gen` used, and what it dropped. */
#pragma once

#include "base/saturate.h"
#include "counts/ledger.h"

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
    uint64_t ranges[PGO_RANGE_FATES]; /* a plain sample counts as a range of one instruction */
};

/* Takes back samples that were counted as used. */
static inline void pgo_tally_drop(struct pgo_gen_tally *tally, uint64_t samples, enum pgo_sample_fate fate) {
    samples = MIN(samples, tally->samples[PGO_SAMPLE_USED]);
    tally->samples[PGO_SAMPLE_USED] -= samples;
    pgo_accumulate(&tally->samples[fate], samples);
}
