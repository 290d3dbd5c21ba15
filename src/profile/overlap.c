#include "profile/overlap.h"

#include "profile/density.h"

#include <math.h>

struct comparison {
    struct pgo_overlap *overlap;
    uint64_t hot_count[PGO_SIDES];
    struct pgo_function_overlap *function; /* the current one */
    double distance;                       /* between its two distributions, from 0 to 2 */
};

double pgo_venn_overlap(struct pgo_venn venn) {
    return pgo_share(venn.shared, venn.shared + venn.only[PGO_BASE] + venn.only[PGO_TEST]);
}

static void venn_add(struct pgo_venn *venn, bool in_base, bool in_test, uint64_t count) {
    if (in_base && in_test)
        venn->shared += count;
    else if (in_base || in_test)
        venn->only[in_base ? PGO_BASE : PGO_TEST] += count;
}

static double share_gap(const uint64_t parts[PGO_SIDES], const uint64_t wholes[PGO_SIDES]) {
    return fabs(pgo_share(parts[PGO_BASE], wholes[PGO_BASE]) - pgo_share(parts[PGO_TEST], wholes[PGO_TEST]));
}

/* `counts` are those of one record, or of all records of an inlinee that only one side has. */
static void compare_counts(struct comparison *comparison, const uint64_t counts[PGO_SIDES],
                           uint64_t records) {
    struct pgo_function_overlap *function = comparison->function;
    pgo_accumulate(&function->counts.smaller, MIN(counts[PGO_BASE], counts[PGO_TEST]));
    pgo_accumulate(&function->counts.larger, MAX(counts[PGO_BASE], counts[PGO_TEST]));
    comparison->distance += share_gap(counts, function->counts.samples);
    function->moved += share_gap(counts, comparison->overlap->counts.samples) / 2;
    venn_add(&comparison->overlap->hot_records, counts[PGO_BASE] >= comparison->hot_count[PGO_BASE],
             counts[PGO_TEST] >= comparison->hot_count[PGO_TEST], records);
}

static void count_unique(struct comparison *comparison, enum pgo_side side, uint64_t samples,
                         uint64_t records) {
    uint64_t counts[PGO_SIDES] = {0};
    counts[side] = samples;
    pgo_accumulate(&comparison->function->counts.unique[side], samples);
    compare_counts(comparison, counts, records);
}

static uint64_t count_hot_records(const struct pgo_samples *samples, uint64_t hot_count) {
    uint64_t count = 0;
    PGO_FOREACH (line, samples->lines)
        count += line->count >= hot_count;
    PGO_FOREACH (inlinee, samples->inlinees)
        count += count_hot_records(*inlinee, hot_count);
    return count;
}

static void count_unique_tree(struct comparison *comparison, enum pgo_side side,
                              const struct pgo_samples *samples) {
    count_unique(comparison, side, pgo_samples_body(samples).samples,
                 count_hot_records(samples, comparison->hot_count[side]));
}

static void compare_lines(struct comparison *comparison, const struct pgo_samples *base,
                          const struct pgo_samples *test) {
    for (uint32_t i = 0, j = 0; i < base->lines.len || j < test->lines.len;) {
        int order = PGO_COMPARE(i == base->lines.len, j == test->lines.len)
                        ?: pgo_location_compare(base->lines.at[i].location, test->lines.at[j].location);
        if (order < 0)
            count_unique(comparison, PGO_BASE, base->lines.at[i++].count, 1);
        else if (order > 0)
            count_unique(comparison, PGO_TEST, test->lines.at[j++].count, 1);
        else
            compare_counts(comparison, (uint64_t[]){base->lines.at[i++].count, test->lines.at[j++].count}, 1);
    }
}

static void compare_trees(struct comparison *comparison, const struct pgo_samples *base,
                          const struct pgo_samples *test) {
    compare_lines(comparison, base, test);
    struct pgo_samples **a = base->inlinees.at, **b = test->inlinees.at;
    for (uint32_t i = 0, j = 0; i < base->inlinees.len || j < test->inlinees.len;) {
        int order = PGO_COMPARE(i == base->inlinees.len, j == test->inlinees.len)
                        ?: pgo_call_compare(a[i]->call_site, a[i]->name, b[j]->call_site, b[j]->name);
        if (order < 0)
            count_unique_tree(comparison, PGO_BASE, a[i++]);
        else if (order > 0)
            count_unique_tree(comparison, PGO_TEST, b[j++]);
        else
            compare_trees(comparison, a[i++], b[j++]);
    }
}

static void add_to_whole(const struct comparison *comparison) {
    const struct pgo_function_overlap *function = comparison->function;
    struct pgo_overlap *overlap = comparison->overlap;
    struct pgo_sample_overlap *whole = &overlap->counts;
    bool is_hot[PGO_SIDES];
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        pgo_accumulate(&whole->unique[side], function->counts.unique[side]);
        whole->similarity +=
            function->counts.similarity * pgo_share(function->counts.samples[side], whole->samples[side]) / 2;
        is_hot[side] = function->is_in[side] && function->max_count[side] >= comparison->hot_count[side];
    }
    pgo_accumulate(&whole->smaller, function->counts.smaller);
    pgo_accumulate(&whole->larger, function->counts.larger);
    venn_add(&overlap->functions, function->is_in[PGO_BASE], function->is_in[PGO_TEST], 1);
    venn_add(&overlap->hot_functions, is_hot[PGO_BASE], is_hot[PGO_TEST], 1);
}

static void compare_function(struct comparison *comparison,
                             const struct pgo_function *const pair[PGO_SIDES]) {
    struct pgo_function_overlap function = {.function = pair[PGO_BASE] ?: pair[PGO_TEST]};
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        struct pgo_body body = pair[side] ? pgo_samples_body(&pair[side]->samples) : (struct pgo_body){0};
        function.is_in[side] = pair[side];
        function.counts.samples[side] = body.samples;
        function.max_count[side] = body.max_count;
    }
    comparison->function = &function;
    comparison->distance = 0;
    if (pair[PGO_BASE] && pair[PGO_TEST]) {
        compare_trees(comparison, &pair[PGO_BASE]->samples, &pair[PGO_TEST]->samples);
        function.counts.similarity =
            fmax(0, 1 - comparison->distance / 2) *
            (1 - share_gap(function.counts.samples, comparison->overlap->counts.samples));
    } else {
        count_unique_tree(comparison, pair[PGO_BASE] ? PGO_BASE : PGO_TEST, &function.function->samples);
    }
    add_to_whole(comparison);
    PGO_PUSH(comparison->overlap->by_function, function);
    comparison->function = NULL;
}

static int moved_most_first(const void *left, const void *right) {
    const struct pgo_function_overlap *a = left, *b = right;
    return PGO_COMPARE(b->moved, a->moved) ?: pgo_function_compare(a->function, b->function);
}

void pgo_overlap_init(struct pgo_overlap *overlap, const struct pgo_profile *base,
                      const struct pgo_profile *test, const struct pgo_parallel *parallel) {
    *overlap = (struct pgo_overlap){0};
    struct comparison comparison = {.overlap = overlap};
    const struct pgo_profile *profiles[PGO_SIDES] = {base, test};
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        struct pgo_summary summary = pgo_profile_summary(profiles[side], parallel);
        comparison.hot_count[side] = pgo_summary_hot(&summary);
        PGO_FOREACH (function, profiles[side]->functions)
            pgo_accumulate(&overlap->counts.samples[side], pgo_samples_body(&(*function)->samples).samples);
    }

    /* In a fixed order, because sums of real numbers depend on it. */
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        pgo_functions functions = pgo_profile_hottest_first(profiles[side]);
        PGO_FOREACH (function, functions) {
            const struct pgo_function *pair[PGO_SIDES];
            pair[side] = *function;
            pair[!side] = pgo_profile_find(profiles[!side], (*function)->context, (*function)->samples.name);
            if (side == PGO_BASE || !pair[PGO_BASE])
                compare_function(&comparison, pair);
        }
        PGO_FREE(functions);
    }
    /* LLVM takes this much for a rounding error. */
    if (overlap->counts.similarity > 1 - 5e-6)
        overlap->counts.similarity = 1;
    PGO_SORT(overlap->by_function, moved_most_first);
}

void pgo_overlap_deinit(struct pgo_overlap *overlap) {
    PGO_FREE(overlap->by_function);
}
