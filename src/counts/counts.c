#include "counts/counts.h"

#include "base/saturate.h"

void pgo_counts_deinit(struct pgo_counts *counts) {
    PGO_FREE(counts->traces);
    PGO_FREE(counts->hits);
}

static int compare_traces(const void *left, const void *right) {
    const struct pgo_trace *a = left, *b = right;
    return PGO_COMPARE(a->from, b->from) ?: PGO_COMPARE(a->to, b->to) ?: PGO_COMPARE(a->next_from, b->next_from);
}

static int compare_hits(const void *left, const void *right) {
    const struct pgo_hit *a = left, *b = right;
    return PGO_COMPARE(a->offset, b->offset);
}

static void add_trace(struct pgo_trace *sum, const struct pgo_trace *term) {
    pgo_accumulate(&sum->count, term->count);
    pgo_accumulate(&sum->mispredicts, term->mispredicts);
}

static void add_hit(struct pgo_hit *sum, const struct pgo_hit *term) {
    pgo_accumulate(&sum->count, term->count);
}

#define SORT_AND_SUM(vector, compare, add)                            \
    do {                                                              \
        PGO_SORT(vector, compare);                                    \
        uint32_t kept = 0;                                            \
        PGO_FOREACH (record, vector) {                                \
            if (kept && compare(&(vector).at[kept - 1], record) == 0) \
                add(&(vector).at[kept - 1], record);                  \
            else                                                      \
                (vector).at[kept++] = *record;                        \
        }                                                             \
        (vector).len = kept;                                          \
    } while (0)

void pgo_counts_normalize(struct pgo_counts *counts) {
    SORT_AND_SUM(counts->traces, compare_traces, add_trace);
    SORT_AND_SUM(counts->hits, compare_hits, add_hit);
}

void pgo_counts_add(struct pgo_counts *sum, const struct pgo_counts *term, uint64_t weight) {
    PGO_FOREACH (trace, term->traces)
        PGO_PUSH(sum->traces, (struct pgo_trace){trace->from, trace->to, trace->next_from,
                                                 pgo_saturating_multiply(trace->count, weight),
                                                 pgo_saturating_multiply(trace->mispredicts, weight)});
    PGO_FOREACH (hit, term->hits)
        PGO_PUSH(sum->hits, (struct pgo_hit){hit->offset, pgo_saturating_multiply(hit->count, weight)});
}
