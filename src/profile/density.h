/* Profile density as LLVM 22 defines it: the mean count of a function's records, at the function that
 * marks the end of the densest `cutoff` parts per million of all samples. */
#pragma once

#include "base/share.h"
#include "profile/summary.h"

enum { PGO_DEFAULT_DENSITY_THRESHOLD = 50, PGO_DEFAULT_DENSITY_CUTOFF = 990000 };

/* The records of a function and of all its inlinees, those with a count of 0 too. */
struct pgo_body {
    uint64_t samples, records, max_count;
};

struct pgo_body pgo_samples_body(const struct pgo_samples *samples);

/* The same without the inlinees. */
struct pgo_body pgo_samples_own_body(const struct pgo_samples *samples);

/* As in LLVM, one hot record makes a function hot. */
static inline bool pgo_body_is_hot(struct pgo_body body, uint64_t hot_count) {
    return body.max_count > 0 && body.max_count >= hot_count;
}

static inline double pgo_body_density(struct pgo_body body) {
    return pgo_share(body.samples, body.records);
}

/* 0 if the profile has no samples. */
double pgo_profile_density(const struct pgo_profile *profile, uint32_t cutoff);

/* The same from the bodies of all functions, which it reorders. */
double pgo_bodies_density(struct pgo_body *bodies, size_t count, uint32_t cutoff);
