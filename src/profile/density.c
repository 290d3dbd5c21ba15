#include "profile/density.h"

#include "base/saturate.h"

struct pgo_body pgo_samples_own_body(const struct pgo_samples *samples) {
    struct pgo_body body = {.records = samples->lines.len};
    PGO_FOREACH (line, samples->lines) {
        pgo_accumulate(&body.samples, line->count);
        body.max_count = MAX(body.max_count, line->count);
    }
    return body;
}

struct pgo_body pgo_samples_body(const struct pgo_samples *samples) {
    struct pgo_body body = pgo_samples_own_body(samples);
    PGO_FOREACH (inlinee, samples->inlinees) {
        struct pgo_body inner = pgo_samples_body(*inlinee);
        pgo_accumulate(&body.samples, inner.samples);
        body.records += inner.records;
        body.max_count = MAX(body.max_count, inner.max_count);
    }
    return body;
}

static int densest_first(const void *left, const void *right) {
    const struct pgo_body *a = left, *b = right;
    return PGO_COMPARE(pgo_body_density(*b), pgo_body_density(*a)) ?: PGO_COMPARE(a->samples, b->samples);
}

double pgo_bodies_density(struct pgo_body *bodies, size_t count, uint32_t cutoff) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        pgo_accumulate(&total, bodies[i].samples);
    if (total == 0)
        return 0;
    qsort(bodies, count, sizeof *bodies, densest_first);

    /* Single precision, as in LLVM: its rounding can decide which function is the last. */
    float wanted = (float)total * (float)cutoff / PGO_MAX_CUTOFF;
    uint64_t covered = 0;
    double density = 0;
    for (const struct pgo_body *body = bodies;
         body < bodies + count && body->samples && (float)covered < wanted; body++) {
        pgo_accumulate(&covered, body->samples);
        density = pgo_body_density(*body);
    }
    return density;
}

double pgo_profile_density(const struct pgo_profile *profile, uint32_t cutoff) {
    g_autofree struct pgo_body *bodies = g_new(struct pgo_body, profile->functions.len);
    for (uint32_t i = 0; i < profile->functions.len; i++)
        bodies[i] = pgo_samples_body(&profile->functions.at[i]->samples);
    return pgo_bodies_density(bodies, profile->functions.len, cutoff);
}
