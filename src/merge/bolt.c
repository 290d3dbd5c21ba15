/* Merges BOLT's profiles. */
#include "format/bolt.h"
#include "merge/bolt_sum.h"
#include "merge/family.h"

static void take_stock(const struct pgo_bolt_profile *sum, struct pgo_merge_report *report) {
    report->max_count = pgo_bolt_max_count(sum->header.form);
    PGO_FOREACH (function, sum->functions) {
        report->functions += (*function)->is_symbol;
        report->saturated_functions += pgo_bolt_function_max_count(*function) >= report->max_count;
    }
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
    return pgo_bolt_write_as(sum, options->format, options->lossy, options->output);
}
