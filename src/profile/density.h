/* Profile density as LLVM 22 defines it: the mean count of a function's records, at the function that
 * marks the end of the densest `cutoff` parts per million of all samples. */
#pragma once

#include "profile/summary.h"

enum { PGO_DEFAULT_DENSITY_THRESHOLD = 50, PGO_DEFAULT_DENSITY_CUTOFF = 990000 };

/* The records of a function and of all its inlinees, those with a count of 0 too. */
struct pgo_body {
    uint64_t samples, records;
};

struct pgo_body pgo_samples_body(const struct pgo_samples *samples);

static inline double pgo_body_density(struct pgo_body body) {
    return body.records ? (double)body.samples / (double)body.records : 0;
}

/* 0 if the profile has no samples. */
double pgo_profile_density(const struct pgo_profile *profile, uint32_t cutoff);
