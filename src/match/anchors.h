/* The calls of an old function as landmarks: where the new one makes them too, and what each is worth. */
#pragma once

#include "match/affinity.h"
#include "match/site_index.h"

/* The arrays have an item for each old site. */
struct pgo_anchors {
    const struct pgo_couple *couple;
    struct pgo_site_index index; /* of the new function */
    uint64_t *phrases;
    float *weights;
    /* The first old site, from this one on, whose callee the new function calls; or the number of sites.
     * There is one more item, for the end. */
    uint32_t *next;
};

/* Borrows `couple`. */
void pgo_anchors_init(struct pgo_anchors *anchors, const struct pgo_couple *couple);
void pgo_anchors_deinit(struct pgo_anchors *anchors);

/* The new sites that call what this old one does; failing that, the indirect calls. */
struct pgo_postings pgo_anchors_calls_like(const struct pgo_anchors *anchors, uint32_t old);

static inline float pgo_anchors_affinity(const struct pgo_anchors *anchors, uint32_t old, uint32_t new) {
    return pgo_affinity(anchors->couple, old, new, anchors->weights[old]);
}
