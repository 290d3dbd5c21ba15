/* Merges address counts. */
#include "format/counts.h"
#include "merge/family.h"

static struct pgo_error *read_term(G_GNUC_UNUSED void *sum, const struct pgo_opened_input *input,
                                   void **term) {
    *term = g_new0(struct pgo_ledger, 1);
    return pgo_ledger_read(input->file, *term);
}

static struct pgo_error *add_term(void *sum, const struct pgo_input *input, void **term) {
    pgo_ledger_add(sum, *term, input->weight);
    return NULL;
}

static void destroy_term(void *term) {
    pgo_ledger_deinit(term);
    g_free(term);
}

struct pgo_error *pgo_merge_counts(const struct pgo_merge_job *job) {
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger sum = {0};
    const struct pgo_fold fold = {PGO_FAMILY_COUNTS, read_term, add_term, destroy_term, &sum};
    PGO_TRY(pgo_inputs_fold(job->inputs, &fold, &job->options->parallel, pgo_merge_skipped(job)));
    pgo_ledger_normalize(&sum);
    job->report->format = &pgo_format_counts;
    job->report->binaries = sum.entries.len;
    return pgo_ledger_write(&sum, job->options->output);
}
