#include "counts/counts.h"

#include "base/saturate.h"
#include "base/sort.h"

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

static inline uint64_t pair(uint32_t major, uint32_t minor) {
    return (uint64_t)major << 32 | minor;
}

/* Leaves one record for each two keys, which are expressions in `item`; `add` adds another to it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a variable being declared. */
#define SORT_AND_SUM(item, vector, major, minor, add)                                  \
    do {                                                                               \
        unsigned __int128 last_ = 0;                                                   \
        bool is_sorted_ = true;                                                        \
        PGO_FOREACH (item, vector) {                                                   \
            const unsigned __int128 key_ = (unsigned __int128)(major) << 32 | (minor); \
            is_sorted_ &= last_ <= key_;                                               \
            last_ = key_;                                                              \
        }                                                                              \
        if (!is_sorted_) {                                                             \
            PGO_SORT_BY_KEY(item, vector, minor);                                      \
            PGO_SORT_BY_KEY(item, vector, major);                                      \
        }                                                                              \
        uint32_t kept_ = 0;                                                            \
        PGO_FOREACH (item, vector) {                                                   \
            const unsigned __int128 key_ = (unsigned __int128)(major) << 32 | (minor); \
            if (kept_ && key_ == last_)                                                \
                add(&(vector).at[kept_ - 1], item);                                    \
            else                                                                       \
                (vector).at[kept_++] = *item;                                          \
            last_ = key_;                                                              \
        }                                                                              \
        (vector).len = kept_;                                                          \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void add_trace(struct pgo_trace *sum, const struct pgo_trace *term) {
    pgo_accumulate(&sum->count, term->count);
    pgo_accumulate(&sum->mispredicts, term->mispredicts);
}

static void add_hit(struct pgo_hit *sum, const struct pgo_hit *term) {
    pgo_accumulate(&sum->count, term->count);
}

static void add_passage(struct pgo_passage *sum, const struct pgo_passage *term) {
    pgo_accumulate(&sum->count, term->count);
}

struct numbered_path {
    uint32_t key, label, id;
};

typedef PGO_VECTOR(struct numbered_path) numbered_paths;

/* The stacks that passages need, with their depths as keys. */
static numbered_paths list_needed_stacks(const struct pgo_contexts *contexts) {
    pgo_path_list stacks = contexts->stacks;
    g_autofree bool *is_needed = g_new0(bool, stacks.len + 1);
    PGO_FOREACH (range, contexts->ranges)
        is_needed[range->context] = true;
    PGO_FOREACH (branch, contexts->branches)
        is_needed[branch->context] = true;
    for (uint32_t id = stacks.len; id > 0; id--)
        is_needed[pgo_path_at(stacks, id).parent] |= is_needed[id];

    g_autofree uint32_t *depths = g_new0(uint32_t, stacks.len + 1);
    numbered_paths needed = {0};
    for (uint32_t id = 1; id <= stacks.len; id++) {
        struct pgo_path stack = pgo_path_at(stacks, id);
        depths[id] = depths[stack.parent] + 1;
        if (is_needed[id])
            PGO_PUSH(needed, (struct numbered_path){depths[id], stack.label, id});
    }
    return needed;
}

/* Gives each stack one id, which does not depend on the order in which they came. Returns the new ids. */
static uint32_t *renumber_stacks(struct pgo_contexts *contexts) {
    uint32_t *new_ids = g_new0(uint32_t, contexts->stacks.len + 1);
    PGO_LOCAL(numbered_paths, all);
    all = list_needed_stacks(contexts);
    PGO_SORT_BY_KEY(path, all, path->key);
    pgo_path_list stacks = {0};
    for (uint32_t first = 0, end; first < all.len; first = end) {
        const uint32_t depth = all.at[first].key;
        for (end = first; end < all.len && all.at[end].key == depth; end++)
            all.at[end].key = new_ids[pgo_path_at(contexts->stacks, all.at[end].id).parent];
        const numbered_paths level = {all.at + first, .len = end - first};
        PGO_SORT_BY_KEY(path, level, pair(path->key, path->label));
        PGO_FOREACH (path, level) {
            if (path == level.at || path->key != path[-1].key || path->label != path[-1].label)
                PGO_PUSH(stacks, (struct pgo_path){path->key, path->label});
            new_ids[path->id] = stacks.len;
        }
    }
    PGO_FREE(contexts->stacks);
    contexts->stacks = stacks;
    return new_ids;
}

static void normalize_passages(pgo_passages *passages, const uint32_t *new_ids) {
    PGO_FOREACH (passage, *passages)
        passage->context = new_ids[passage->context];
    SORT_AND_SUM(passage, *passages, pair(passage->context, passage->from), passage->to, add_passage);
}

static size_t size_of(const struct pgo_counts *counts) {
    const struct pgo_contexts *contexts = &counts->contexts;
    return (size_t)counts->traces.len + counts->hits.len + contexts->stacks.len + contexts->ranges.len +
           contexts->branches.len;
}

void pgo_counts_normalize(struct pgo_counts *counts) {
    SORT_AND_SUM(trace, counts->traces, pair(trace->from, trace->to), trace->next_from, add_trace);
    SORT_AND_SUM(hit, counts->hits, hit->offset, hit->offset, add_hit);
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
