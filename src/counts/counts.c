#include "counts/counts.h"

#include "base/saturate.h"

void pgo_contexts_deinit(struct pgo_contexts *contexts) {
    PGO_FREE(contexts->stacks);
    PGO_FREE(contexts->ranges);
    PGO_FREE(contexts->branches);
    *contexts = (struct pgo_contexts){0};
}

void pgo_counts_deinit(struct pgo_counts *counts) {
    PGO_FREE(counts->traces);
    PGO_FREE(counts->hits);
    g_free(counts->event);
    pgo_contexts_deinit(&counts->contexts);
    *counts = (struct pgo_counts){0};
}

void pgo_counts_name_event(struct pgo_counts *counts, const char *name) {
    if (!name || !*name || (counts->event && strcmp(counts->event, name) <= 0))
        return;
    g_free(counts->event);
    counts->event = g_strdup(name);
}

/* Normalizing */

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* Records start with `keys` numbers of 32 bits. */
struct shape {
    size_t size, keys;
};

#define SHAPE(vector, keys) ((struct shape){sizeof *(vector).at, keys})

static inline uint32_t digit_of(const char *record, size_t key, unsigned shift) {
    return ((const uint32_t *)record)[key] >> shift & (DIGITS - 1);
}

static inline bool is_sorted(const char *records, size_t count, struct shape shape) {
    for (size_t i = 1; i < count; i++) {
        const uint32_t *before = (const uint32_t *)(records + (i - 1) * shape.size),
                       *keys = (const uint32_t *)(records + i * shape.size);
        size_t key = 0;
        while (key + 1 < shape.keys && before[key] == keys[key])
            key++;
        if (before[key] > keys[key])
            return false;
    }
    return true;
}

/* A radix sort, inlined for each shape: the keys are too wide for one pass of base/sort.h, and with qsort(),
 * sorting is a third of the work on contexts. */
static inline __attribute__((always_inline)) void sort(void *records, size_t count, struct shape shape) {
    if (is_sorted(records, count, shape))
        return;
    size_t size = count * shape.size;
    g_autofree char *spare = g_malloc(size);
    char *from = records, *to = spare;
    for (size_t key = shape.keys; key--;) {
        uint32_t all_bits = 0;
        for (const char *record = from; record < from + size; record += shape.size)
            all_bits |= ((const uint32_t *)record)[key];
        for (unsigned shift = 0; shift < 32 && all_bits >> shift; shift += DIGIT_BITS) {
            uint32_t starts[DIGITS + 1] = {0};
            for (const char *record = from; record < from + size; record += shape.size)
                starts[digit_of(record, key, shift) + 1]++;
            for (size_t digit = 1; digit < DIGITS; digit++)
                starts[digit] += starts[digit - 1];
            for (const char *record = from; record < from + size; record += shape.size)
                memcpy(to + starts[digit_of(record, key, shift)]++ * shape.size, record, shape.size);
            char *sorted = to;
            to = from;
            from = sorted;
        }
    }
    if (from != records)
        memcpy(records, from, size);
}

/* For records in which counts of 64 bits follow the keys. Returns how many are left. */
static inline __attribute__((always_inline)) uint32_t sort_and_sum(void *records, size_t count,
                                                                   struct shape shape) {
    sort(records, count, shape);
    char *all = records;
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const char *record = all + i * shape.size;
        if (kept == 0 || memcmp(all + (kept - 1) * shape.size, record, shape.keys * sizeof(uint32_t)) != 0) {
            memmove(all + kept++ * shape.size, record, shape.size);
            continue;
        }
        uint64_t *sum = (uint64_t *)(all + (kept - 1) * shape.size);
        for (size_t word = (shape.keys + 1) / 2; word < shape.size / sizeof *sum; word++)
            pgo_accumulate(&sum[word], ((const uint64_t *)record)[word]);
    }
    return kept;
}

#define SORT_AND_SUM(vector, keys) \
    ((vector).len = sort_and_sum((vector).at, (vector).len, SHAPE(vector, keys)))

struct numbered_path {
    uint32_t key, label, id;
};

/* The stacks that passages need, with their depths as keys. */
static struct numbered_path *list_needed_stacks(const struct pgo_contexts *contexts, uint32_t *count) {
    pgo_path_list stacks = contexts->stacks;
    g_autofree bool *is_needed = g_new0(bool, stacks.len + 1);
    PGO_FOREACH (range, contexts->ranges)
        is_needed[range->context] = true;
    PGO_FOREACH (branch, contexts->branches)
        is_needed[branch->context] = true;
    for (uint32_t id = stacks.len; id > 0; id--)
        is_needed[pgo_path_at(stacks, id).parent] |= is_needed[id];

    g_autofree uint32_t *depths = g_new0(uint32_t, stacks.len + 1);
    struct numbered_path *needed = g_new(struct numbered_path, stacks.len + 1);
    *count = 0;
    for (uint32_t id = 1; id <= stacks.len; id++) {
        struct pgo_path stack = pgo_path_at(stacks, id);
        depths[id] = depths[stack.parent] + 1;
        if (is_needed[id])
            needed[(*count)++] = (struct numbered_path){depths[id], stack.label, id};
    }
    return needed;
}

/* Gives each stack one id, which does not depend on the order in which they came. Returns the new ids. */
static uint32_t *renumber_stacks(struct pgo_contexts *contexts) {
    uint32_t count, *new_ids = g_new0(uint32_t, contexts->stacks.len + 1);
    g_autofree struct numbered_path *all = list_needed_stacks(contexts, &count);
    sort(all, count, (struct shape){sizeof *all, 1});
    pgo_path_list stacks = {0};
    for (uint32_t first = 0, end; first < count; first = end) {
        uint32_t depth = all[first].key;
        for (end = first; end < count && all[end].key == depth; end++)
            all[end].key = new_ids[pgo_path_at(contexts->stacks, all[end].id).parent];
        sort(all + first, end - first, (struct shape){sizeof *all, 2});
        for (uint32_t i = first; i < end; i++) {
            if (i == first || all[i].key != all[i - 1].key || all[i].label != all[i - 1].label)
                PGO_PUSH(stacks, (struct pgo_path){all[i].key, all[i].label});
            new_ids[all[i].id] = stacks.len;
        }
    }
    PGO_FREE(contexts->stacks);
    contexts->stacks = stacks;
    return new_ids;
}

static void normalize_passages(pgo_passages *passages, const uint32_t *new_ids) {
    PGO_FOREACH (passage, *passages)
        passage->context = new_ids[passage->context];
    SORT_AND_SUM(*passages, 3);
}

static size_t size_of(const struct pgo_counts *counts) {
    const struct pgo_contexts *contexts = &counts->contexts;
    return (size_t)counts->traces.len + counts->hits.len + contexts->stacks.len + contexts->ranges.len +
           contexts->branches.len;
}

void pgo_counts_normalize(struct pgo_counts *counts) {
    SORT_AND_SUM(counts->traces, 3);
    SORT_AND_SUM(counts->hits, 1);
    g_autofree uint32_t *new_ids = renumber_stacks(&counts->contexts);
    normalize_passages(&counts->contexts.ranges, new_ids);
    normalize_passages(&counts->contexts.branches, new_ids);
    counts->normal_size = size_of(counts);
}

/* Adding */

static void add_without_context(struct pgo_contexts *sum, pgo_traces traces, uint64_t weight) {
    PGO_FOREACH (trace, traces) {
        uint64_t count = pgo_saturating_multiply(trace->count, weight);
        if (trace->to == PGO_OUTSIDE)
            continue;
        if (pgo_trace_has_branch(trace))
            PGO_PUSH(sum->branches, (struct pgo_passage){0, trace->from, trace->to, count});
        if (trace->next_from != PGO_OUTSIDE)
            PGO_PUSH(sum->ranges, (struct pgo_passage){0, trace->to, trace->next_from, count});
    }
}

static void add_passages(pgo_passages *sum, pgo_passages term, uint32_t first_id, uint64_t weight) {
    PGO_FOREACH (passage, term)
        PGO_PUSH(*sum, (struct pgo_passage){passage->context ? first_id + passage->context : 0, passage->from,
                                            passage->to, pgo_saturating_multiply(passage->count, weight)});
}

static void add_contexts(struct pgo_contexts *sum, const struct pgo_contexts *term, uint64_t weight) {
    uint32_t first_id = sum->stacks.len;
    PGO_FOREACH (stack, term->stacks)
        PGO_PUSH(sum->stacks, (struct pgo_path){stack->parent ? first_id + stack->parent : 0, stack->label});
    add_passages(&sum->ranges, term->ranges, first_id, weight);
    add_passages(&sum->branches, term->branches, first_id, weight);
    pgo_accumulate(&sum->unwound, pgo_saturating_multiply(term->unwound, weight));
    pgo_accumulate(&sum->frameless, pgo_saturating_multiply(term->frameless, weight));
}

void pgo_counts_add(struct pgo_counts *sum, const struct pgo_counts *term, uint64_t weight) {
    if (size_of(sum) > 2 * MAX(sum->normal_size, size_of(term)))
        pgo_counts_normalize(sum);
    if (pgo_counts_have_contexts(sum) && !pgo_counts_have_contexts(term))
        add_without_context(&sum->contexts, term->traces, weight);
    if (!pgo_counts_have_contexts(sum) && pgo_counts_have_contexts(term))
        add_without_context(&sum->contexts, sum->traces, 1);
    add_contexts(&sum->contexts, &term->contexts, weight);
    PGO_FOREACH (trace, term->traces)
        PGO_PUSH(sum->traces, (struct pgo_trace){trace->from, trace->to, trace->next_from,
                                                 pgo_saturating_multiply(trace->count, weight),
                                                 pgo_saturating_multiply(trace->mispredicts, weight)});
    pgo_counts_name_event(sum, term->event);
    PGO_FOREACH (hit, term->hits)
        PGO_PUSH(sum->hits, (struct pgo_hit){hit->offset, pgo_saturating_multiply(hit->count, weight)});
}

void pgo_counts_absorb(struct pgo_counts *sum, struct pgo_counts *term) {
    if (pgo_counts_are_empty(sum) && !pgo_counts_have_contexts(sum)) {
        pgo_counts_name_event(term, sum->event);
        pgo_counts_deinit(sum);
        *sum = *term;
        *term = (struct pgo_counts){0};
        return;
    }
    pgo_counts_add(sum, term, 1);
    pgo_counts_deinit(term);
}
