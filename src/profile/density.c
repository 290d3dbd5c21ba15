#include "profile/density.h"

#include "base/saturate.h"

struct pgo_body pgo_samples_body(const struct pgo_samples *samples) {
    struct pgo_body body = {.records = samples->lines.len};
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&body.samples, line->count);
    PGO_FOREACH (inlinee, samples->inlinees) {
        struct pgo_body inner = pgo_samples_body(*inlinee);
        pgo_accumulate(&body.samples, inner.samples);
        body.records += inner.records;
    }
    return body;
}

static int densest_first(const void *left, const void *right) {
    const struct pgo_body *a = left, *b = right;
    return PGO_COMPARE(pgo_body_density(*b), pgo_body_density(*a)) ?: PGO_COMPARE(a->samples, b->samples);
}

double pgo_profile_density(const struct pgo_profile *profile, uint32_t cutoff) {
    PGO_LOCAL_VECTOR(struct pgo_body, bodies);
    uint64_t total = 0;
    PGO_FOREACH (function, profile->functions) {
        struct pgo_body body = pgo_samples_body(&(*function)->samples);
        pgo_accumulate(&total, body.samples);
        if (body.samples)
            PGO_PUSH(bodies, body);
    }
    PGO_SORT(bodies, densest_first);

    /* Single precision, as in LLVM: its rounding can decide which function is the last. */
    float wanted = (float)total * (float)cutoff / PGO_MAX_CUTOFF;
    uint64_t covered = 0;
    double density = 0;
    PGO_FOREACH (body, bodies) {
        if ((float)covered >= wanted)
            break;
        pgo_accumulate(&covered, body->samples);
        density = pgo_body_density(*body);
    }
    return density;
}
