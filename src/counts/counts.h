/* What the samples say about one binary. Addresses are file offsets, which are the same in every process. */
#pragma once

#include "base/vector.h"

/* In place of an offset: somewhere outside the binary, or not known. */
#define PGO_OUTSIDE UINT32_MAX
/* In place of `from`: the trace tells only of code that ran, and of no branch that led there. */
#define PGO_NO_BRANCH (UINT32_MAX - 1)
/* Real offsets are below this. */
#define PGO_OFFSET_LIMIT PGO_NO_BRANCH

/* A branch from `from` to `to`, after which code ran on to the next taken branch, at `next_from`.
 * The newest branch of a sample has PGO_OUTSIDE there. Branches with both ends outside are left out. */
struct pgo_trace {
    uint32_t from, to, next_from;
    uint64_t count;
    uint64_t mispredicts; /* how many of `count` were mispredicted */
};

typedef PGO_VECTOR(struct pgo_trace) pgo_traces;

/* The instruction at which samples without a branch stack found the program. */
struct pgo_hit {
    uint32_t offset;
    uint64_t count;
};

/* Records may be pushed in any order, and more than once; pgo_counts_normalize() must follow. */
struct pgo_counts {
    union {
        pgo_traces traces; /* sorted by `from`, `to` and `next_from` */
        PGO_VECTOR(struct pgo_trace);
    };
    PGO_VECTOR(struct pgo_hit) hits; /* sorted by offset */
};

void pgo_counts_deinit(struct pgo_counts *counts);

/* Sorts, and sums the records with equal keys. Counts saturate. */
void pgo_counts_normalize(struct pgo_counts *counts);

/* Appends the records of `term`, each count times `weight`. */
void pgo_counts_add(struct pgo_counts *sum, const struct pgo_counts *term, uint64_t weight);
