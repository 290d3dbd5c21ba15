/* What the samples say about one binary. Addresses are file offsets, which are the same in every process. */
#pragma once

#include "counts/paths.h"

/* In place of an offset: somewhere outside the binary, or not known. */
#define PGO_OUTSIDE UINT32_MAX
/* In place of `from`: the trace tells only of code that ran, and counts no branch. The code was entered in
 * some unknown way, from outside, or by a return. */
#define PGO_NO_BRANCH (UINT32_MAX - 1)
#define PGO_UNCOUNTED_ENTRY (UINT32_MAX - 2)
#define PGO_UNCOUNTED_RETURN (UINT32_MAX - 3)
/* Real offsets are below this. */
#define PGO_OFFSET_LIMIT PGO_UNCOUNTED_RETURN

/* A context has at most so many calls. */
enum { PGO_MAX_CONTEXT_CALLS = 256 };

/* A branch from `from` to `to`, after which code ran on to the next taken branch, at `next_from`.
 * The newest branch of a sample has PGO_OUTSIDE there. Branches with both ends outside are left out. */
struct pgo_trace {
    uint32_t from, to, next_from;
    uint64_t count;
    uint64_t mispredicts; /* how many of `count` were mispredicted */
};

typedef PGO_VECTOR(struct pgo_trace) pgo_traces;

static inline bool pgo_trace_has_branch(const struct pgo_trace *trace) {
    return trace->from < PGO_OFFSET_LIMIT || trace->from == PGO_OUTSIDE;
}

/* The instruction at which samples without a branch stack found the program. */
struct pgo_hit {
    uint32_t offset;
    uint64_t count;
};

/* A branch, or a range of code that ran straight through, while the calls of `context` were under way. */
struct pgo_passage {
    uint32_t context, from, to;
    uint64_t count;
};

typedef PGO_VECTOR(struct pgo_passage) pgo_passages;

/* The traces once more, by calling context. */
struct pgo_contexts {
    /* The labels are return addresses, outermost first. Shorter paths come first, then they go by parent and
     * label. */
    pgo_path_list stacks;
    pgo_passages ranges, branches; /* sorted by their fields */
    uint64_t unwound;              /* samples; if there are none, all of this is empty */
    uint64_t frameless;            /* samples left out, as they were taken in a prologue or an epilogue */
};

/* Records may be pushed in any order, and more than once; pgo_counts_normalize() must follow. */
struct pgo_counts {
    pgo_traces traces;               /* sorted by `from`, `to` and `next_from` */
    PGO_VECTOR(struct pgo_hit) hits; /* sorted by offset */
    char *event;                     /* of the hits, as perf names it, or NULL; of several, the lowest name */
    struct pgo_contexts contexts;
    size_t normal_size; /* private: how many records there were when they were last normalized */
};

/* Each leaves its part empty. */
void pgo_contexts_deinit(struct pgo_contexts *contexts);
void pgo_counts_deinit(struct pgo_counts *counts);

static inline bool pgo_counts_are_empty(const struct pgo_counts *counts) {
    return counts->traces.len == 0 && counts->hits.len == 0;
}

static inline bool pgo_counts_have_contexts(const struct pgo_counts *counts) {
    return counts->contexts.unwound || counts->contexts.frameless;
}

/* Notes that some hits are of the event `name`, which may be NULL or empty. */
void pgo_counts_name_event(struct pgo_counts *counts, const char *name);

/* Sorts, and sums the records with equal keys. Counts saturate. */
void pgo_counts_normalize(struct pgo_counts *counts);

/* Appends the records of `term`, each count times `weight`. If only one of the two has contexts, the traces
 * of the other go into the empty context. Memory follows the distinct records, not the number of terms. */
void pgo_counts_add(struct pgo_counts *sum, const struct pgo_counts *term, uint64_t weight);

/* The same with a weight of 1, leaving `term` empty. */
void pgo_counts_absorb(struct pgo_counts *sum, struct pgo_counts *term);
