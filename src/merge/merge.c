#include "merge/family.h"
#include "merge/receipt.h"

/* What the file system says of the inputs. */
struct survey {
    uint64_t size;                   /* of them all; what is not a regular file may have any */
    const struct pgo_input *output;  /* the input that the output replaces, or NULL */
    const struct pgo_input *held[2]; /* others that are known to be in that already, or NULL */
    struct pgo_receipt receipt;      /* for the new output */
};

static struct survey survey_inputs(pgo_inputs inputs, const char *output_path) {
    struct survey survey = {0};
    struct stat output, status;
    bool has_output = strcmp(output_path, "-") != 0 && stat(output_path, &output) == 0;
    struct pgo_receipt earlier =
        has_output ? pgo_receipt_read(output_path, &output) : (struct pgo_receipt){0};
    PGO_FOREACH (input, inputs) {
        if (stat(input->path, &status) != 0 || !S_ISREG(status.st_mode)) {
            survey.size = UINT64_MAX;
            continue;
        }
        pgo_accumulate(&survey.size, status.st_size);
        if (has_output && status.st_dev == output.st_dev && status.st_ino == output.st_ino) {
            input->is_required = true;
            survey.output = !survey.output || input->is_from_folder ? input : survey.output;
            continue;
        }
        pgo_receipt_add(&survey.receipt, &status);
        if (pgo_receipt_remove(&earlier, &status))
            survey.held[survey.held[0] != NULL] = input;
    }
    return survey;
}

/* An input that is named may be a running total. But run twice, `merge hosts -o hosts/all` and
 * `merge *.prof -o all.prof` would count everything twice. */
static struct pgo_error *check_running_total(const struct survey *survey, const char *output) {
    const char *remedy = "write elsewhere, or pass --in-place to add to it all the same";
    if (survey->output->is_from_folder)
        return pgo_error_advise(
            pgo_error_create("%s: the output lies in a folder of inputs, and would be added to itself",
                             output),
            "%s", remedy);
    if (survey->held[1])
        return pgo_error_advise(
            pgo_error_create("%s: the output is among the inputs, and already holds %s and %s", output,
                             survey->held[0]->path, survey->held[1]->path),
            "%s", remedy);
    return NULL;
}

struct pgo_error *pgo_merge(struct pgo_names *names, pgo_inputs inputs,
                            const struct pgo_merge_options *options, struct pgo_merge_report *report) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(const struct pgo_merge_job *) = {
        [PGO_FAMILY_SAMPLES] = pgo_merge_samples,
        [PGO_FAMILY_BOLT] = pgo_merge_bolt,
        [PGO_FAMILY_COUNTS] = pgo_merge_counts};
    g_assert(inputs.len > 0);
    report->warnings = g_ptr_array_new_with_free_func(g_free);
    const struct survey survey = survey_inputs(inputs, options->output);
    report->replaced_input = survey.output;
    if (survey.output && !options->in_place)
        PGO_TRY(check_running_total(&survey, options->output));
    enum pgo_family family = pgo_inputs_family(inputs);
    PGO_TRY(pgo_family_check_output(family, options->format));
    if (options->edits && family != PGO_FAMILY_SAMPLES)
        return pgo_family_refuse(inputs.at->path, family, "a merge with these options");
    struct pgo_merge_options fitted = *options;
    fitted.lossy |= !report->replaced_input;
    fitted.parallel = pgo_parallel_for_input(&options->parallel, survey.size);
    PGO_TRY(by_family[family](&(struct pgo_merge_job){names, inputs, &fitted, report}));
    if (survey.receipt.len > 1 && strcmp(options->output, "-") != 0)
        pgo_receipt_write(survey.receipt, options->output);
    return NULL;
}

void pgo_merge_report_deinit(struct pgo_merge_report *report) {
    g_clear_pointer(&report->warnings, g_ptr_array_unref);
    pgo_skipped_inputs_deinit(&report->skipped);
    g_clear_pointer(&report->not_in_format, g_free);
    PGO_FREE(report->conflicts);
}
