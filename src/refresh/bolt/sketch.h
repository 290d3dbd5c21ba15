/* What is known of a new routine's counts, and then what follows from it. Private to this folder. */
#pragma once

#include "refresh/bolt/carry.h"

struct pgo_sketch {
    const struct pgo_carrier *carrier;
    struct pgo_routine *routine;
    const struct pgo_machine_body *body;
    struct pgo_weight *blocks, *edges;
    uint32_t *old_edges; /* for each edge, the partner's that it continues, or PGO_NO_EDGE */
    uint64_t *lent;      /* for each edge, the count of one like it in another old routine, or 0 */
};

static inline struct pgo_weight pgo_known(uint64_t count) {
    return (struct pgo_weight){count, .is_known = true};
}

/* Gives every block its plain samples, by precedents. */
void pgo_sketch_complete_samples(struct pgo_sketch *sketch);

/* Gives every block and edge a count, so that what enters a block leaves it. */
void pgo_sketch_complete_flow(struct pgo_sketch *sketch);
