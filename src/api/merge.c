#include "merge/merge.h"
#include "api/api.h"

static struct pgo_error *list_inputs(const char *const *paths, const uint64_t *weights, pgo_inputs *inputs) {
    for (size_t i = 0; paths && paths[i]; i++) {
        if (weights && weights[i] == 0)
            return pgo_error_create("%s: a weight is a whole number from 1", paths[i]);
        PGO_TRY(pgo_inputs_add(inputs, paths[i], weights ? weights[i] : 1));
    }
    return pgo_api_require(inputs->at, "profile");
}

static struct pgo_error *merge(const char *const *paths, const char *output,
                               struct pgokit_merge_options given, struct pgo_names *names,
                               struct pgo_merge_report *report) {
    struct pgo_merge_options options = {pgo_api_parallel(given.threads), output,
                                        .skip_bad = given.skip_unreadable, .in_place = given.in_place,
                                        .lossy = given.lossy};
    PGO_TRY(pgo_api_require(output, "output"));
    PGO_TRY(pgo_api_format(given.format, &options.format));
    PGO_GUARD(pgo_inputs_deinit) pgo_inputs inputs = {0};
    PGO_TRY(list_inputs(paths, given.weights, &inputs));
    return pgo_merge(names, inputs, &options, report);
}

static struct pgokit_merge_result result_of(const struct pgo_merge_report *report) {
    g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
    PGO_FOREACH (error, report->skipped)
        g_strv_builder_add(notes, (*error)->message);
    for (unsigned i = 0; report->warnings && i < report->warnings->len; i++)
        g_strv_builder_add(notes, report->warnings->pdata[i]);
    return (struct pgokit_merge_result){
        .functions = report->functions,
        .saturated_functions = report->saturated_functions,
        .losses = {pgo_api_conflicting_samples(report->conflicts), report->namesakes.samples,
                   report->not_in_format != NULL},
        .skipped_inputs = report->skipped.len,
        .notes = g_strv_builder_end(notes),
    };
}

struct pgokit_error *pgokit_merge(const char *const *inputs, const char *output,
                                  const struct pgokit_merge_options *options,
                                  struct pgokit_merge_result *result) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_merge_report_deinit) struct pgo_merge_report report = {0};
    struct pgo_error *error =
        merge(inputs, output, PGO_API_OPTIONS(pgokit_merge_options, options), names, &report);
    if (result)
        *result = result_of(&report);
    return pgo_api_error(error);
}

void pgokit_merge_result_deinit(struct pgokit_merge_result *result) {
    g_strfreev(result->notes);
    *result = (struct pgokit_merge_result){0};
}
