/* The part of a merge that depends on the family of its inputs. Private to this folder. */
#pragma once

#include "merge/merge.h"

struct pgo_merge_job {
    struct pgo_names *names;
    pgo_inputs inputs;
    const struct pgo_merge_options *options; /* `lossy` is set unless the output is an input */
    struct pgo_merge_report *report;
};

/* Each sums, writes, and fills in the report. */
struct pgo_error *pgo_merge_samples(const struct pgo_merge_job *job);
struct pgo_error *pgo_merge_bolt(const struct pgo_merge_job *job);
struct pgo_error *pgo_merge_counts(const struct pgo_merge_job *job);

/* Where the inputs that cannot be read go; NULL if they are errors. */
static inline pgo_skipped_inputs *pgo_merge_skipped(const struct pgo_merge_job *job) {
    return job->options->skip_bad ? &job->report->skipped : NULL;
}
