/* The minimum-cost circulation in a network whose arcs each prefer some amount of flow. */
#pragma once

#include "base/vector.h"

/* Its flow is never negative, and has no upper bound. */
struct pgo_arc {
    uint32_t from, to;
    uint32_t up, down; /* the cost of each unit above, and below, `preferred` */
    int64_t preferred;
    int64_t flow; /* the result */
};

typedef PGO_VECTOR(struct pgo_arc) pgo_arcs;

/* The sum of all preferences is below 2^62. */
void pgo_circulate(uint32_t node_count, pgo_arcs arcs);
