#include "merge/family.h"

#include <sys/stat.h>

/* An input that is named may be a running total. But run twice, `merge hosts -o hosts/all` would count
 * everything twice. */
static struct pgo_error *protect_inputs(pgo_inputs inputs, const struct pgo_merge_options *options,
                                        bool *replaces_input) {
    PGO_FOREACH (input, inputs) {
        if (!pgo_same_file(options->output, input->path))
            continue;
        if (input->is_from_folder && !options->in_place)
            return pgo_error_advise(
                pgo_error_create("%s: the output lies in a folder of inputs, and would be added to itself",
                                 options->output),
                "write elsewhere, or pass --in-place if it is a running total");
        *replaces_input = input->is_required = true;
    }
    return NULL;
}

/* What is not a regular file may have any size. */
static uint64_t total_size(pgo_inputs inputs) {
    uint64_t total = 0;
    PGO_FOREACH (input, inputs) {
        struct stat status;
        bool is_known = stat(input->path, &status) == 0 && S_ISREG(status.st_mode);
        pgo_accumulate(&total, is_known ? (uint64_t)status.st_size : UINT64_MAX);
    }
    return total;
}

struct pgo_error *pgo_merge(struct pgo_names *names, pgo_inputs inputs,
                            const struct pgo_merge_options *options, struct pgo_merge_report *report) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(const struct pgo_merge_job *) = {
        [PGO_FAMILY_SAMPLES] = pgo_merge_samples,
        [PGO_FAMILY_BOLT] = pgo_merge_bolt,
        [PGO_FAMILY_COUNTS] = pgo_merge_counts};
    g_assert(inputs.len > 0);
    report->warnings = g_ptr_array_new_with_free_func(g_free);
    PGO_TRY(protect_inputs(inputs, options, &report->replaced_input));
    enum pgo_family family = pgo_inputs_family(inputs);
    PGO_TRY(pgo_family_check_output(family, options->format));
    if (options->edits && family != PGO_FAMILY_SAMPLES)
        return pgo_family_refuse(inputs.at->path, family, "a merge with these options");
    struct pgo_merge_options fitted = *options;
    fitted.lossy |= !report->replaced_input;
    fitted.parallel = pgo_parallel_for_input(&options->parallel, total_size(inputs));
    return by_family[family](&(struct pgo_merge_job){names, inputs, &fitted, report});
}

void pgo_merge_report_deinit(struct pgo_merge_report *report) {
    g_clear_pointer(&report->warnings, g_ptr_array_unref);
    pgo_skipped_inputs_deinit(&report->skipped);
    g_clear_pointer(&report->not_in_format, g_free);
    PGO_FREE(report->conflicts);
}
