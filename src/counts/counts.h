/* How often each branch of one binary was taken, and how far code ran straight from its target.
 * Addresses are file offsets, which are the same in every process. */
#pragma once

#include "base/vector.h"

/* In place of an offset: somewhere outside the binary, or not known. Real offsets are below it. */
#define PGO_OUTSIDE UINT32_MAX

/* A branch from `from` to `to`, after which code ran on to the next taken branch, at `next_from`. */
struct pgo_trace {
    uint32_t from, to, next_from;
    uint64_t count;
};

/* In no particular order. A trace may occur more than once; its counts then add up. */
typedef PGO_VECTOR(struct pgo_trace) pgo_counts;
