#include "check/sparse.h"

struct search {
    struct pgo_sparse_report *report;
    double threshold;
    const struct pgo_function *function;
};

static void judge(const struct search *search, const struct pgo_inline_path *path, struct pgo_body own,
                  pgo_sparse_parts *parts) {
    if (own.records && pgo_body_density(own) < search->threshold)
        PGO_PUSH(*parts, (struct pgo_sparse_part){search->function, path, own, parts->len});
}

/* Returns whether any of the inlinees has samples. */
static bool judge_inlinees(const struct search *search, const struct pgo_samples *samples,
                           const struct pgo_inline_path *caller) {
    bool any_ran = false;
    PGO_FOREACH (inlinee, samples->inlinees) {
        struct pgo_inline_path *path = pgo_arena_alloc(&search->report->arena, sizeof *path);
        *path = (struct pgo_inline_path){*inlinee, caller};
        struct pgo_body own = pgo_samples_own_body(*inlinee);
        bool ran = judge_inlinees(search, *inlinee, path) || own.samples;
        if (ran)
            judge(search, path, own, &search->report->inlinees);
        else
            search->report->unsampled_inlinees++;
        any_ran |= ran;
    }
    return any_ran;
}

static int sparsest_first(const void *left, const void *right) {
    const struct pgo_sparse_part *a = left, *b = right;
    /* Those whose samples are all in their own inlinees say the least. */
    return PGO_COMPARE(a->own.samples == 0, b->own.samples == 0)
               ?: PGO_COMPARE(pgo_body_density(a->own), pgo_body_density(b->own)) ?: PGO_COMPARE(a->order, b->order);
}

void pgo_sparse_report_init(struct pgo_sparse_report *report, const struct pgo_profile *profile,
                            double threshold, const struct pgo_parallel *parallel) {
    struct pgo_summary summary = pgo_profile_summary(profile, parallel);
    *report = (struct pgo_sparse_report){.hot_count = pgo_summary_hot(&summary)};
    pgo_functions functions = pgo_profile_hottest_first(profile);
    PGO_FOREACH (function, functions) {
        const struct pgo_samples *samples = &(*function)->samples;
        if (!pgo_body_is_hot(pgo_samples_body(samples), report->hot_count))
            continue;
        report->hot_functions++;
        struct search search = {report, threshold, *function};
        judge(&search, NULL, pgo_samples_own_body(samples), &report->functions);
        judge_inlinees(&search, samples, NULL);
    }
    PGO_FREE(functions);
    PGO_SORT(report->inlinees, sparsest_first);
}

void pgo_sparse_report_deinit(struct pgo_sparse_report *report) {
    PGO_FREE(report->functions);
    PGO_FREE(report->inlinees);
    pgo_arena_deinit(&report->arena);
}
