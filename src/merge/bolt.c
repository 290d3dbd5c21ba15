/* Merges BOLT's profiles. */
#include "format/bolt.h"
#include "merge/bolt_sum.h"
#include "merge/family.h"

static void take_stock(const struct pgo_bolt_profile *sum, struct pgo_merge_report *report) {
    uint64_t max_count = 0;
    PGO_FOREACH (function, sum->functions) {
        uint64_t count = pgo_bolt_function_max_count(*function);
        max_count = MAX(max_count, count);
        report->functions += (*function)->is_symbol;
        report->saturated_functions += count == UINT64_MAX;
    }
    if (max_count > INT64_MAX && sum->header.form == PGO_BOLT_FDATA)
        g_ptr_array_add(report->warnings, g_strdup("llvm-bolt reads no fdata with a count above 2^63 - 1"));
    report->not_in_format = pgo_bolt_describe_loss(sum);
    report->format = pgo_bolt_format(sum->header.form);
}

struct pgo_error *pgo_merge_bolt(const struct pgo_merge_job *job) {
    const struct pgo_merge_options *options = job->options;
    struct pgo_merge_report *report = job->report;
    PGO_OWNED(pgo_bolt_profile) *sum = NULL;
    PGO_TRY(pgo_bolt_sum(job->names, job->inputs, &options->parallel, pgo_merge_skipped(job),
                         report->warnings, &sum));
    take_stock(sum, report);
    return pgo_bolt_write_as(sum, options->format, job->lossy, options->output);
}
