/* Merges address counts. */
#include "cli/merge.h"
#include "format/counts.h"

static struct pgo_error *read_term(G_GNUC_UNUSED void *sum, const struct pgo_file *file, void **term) {
    *term = g_new0(struct pgo_ledger, 1);
    return pgo_ledger_read(file, *term);
}

static struct pgo_error *add_term(void *sum, const struct pgo_input *input, void **term) {
    pgo_ledger_add(sum, *term, input->weight);
    return NULL;
}

static void destroy_term(void *term) {
    pgo_ledger_deinit(term);
    g_free(term);
}

struct pgo_error *pgo_merge_counts(struct pgo_merge *merge) {
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger sum = {0};
    PGO_GUARD(pgo_skipped_inputs_deinit) pgo_skipped_inputs skipped = {0};
    const struct pgo_fold fold = {PGO_FAMILY_COUNTS, read_term, add_term, destroy_term, &sum};
    PGO_TRY(pgo_inputs_fold(merge->inputs, &fold, &merge->cli->parallel, merge->skip_bad ? &skipped : NULL));
    pgo_ledger_normalize(&sum);
    PGO_TRY(pgo_ledger_write(&sum, merge->output));

    pgo_cli_end_progress(merge->cli);
    merge->format = &pgo_format_counts;
    const struct pgo_merged merged = {.skipped = skipped};
    if (!merge->cli->json) {
        pgo_merge_print(merge, &merged);
        return NULL;
    }
    json_t *report = pgo_merge_json(merge, &merged, json_object());
    json_object_del(report, "functions");
    json_object_del(report, "saturated_functions");
    json_object_set_new(report, "binaries", pgo_json_count(sum.entries.len));
    pgo_json_print(report);
    return NULL;
}
