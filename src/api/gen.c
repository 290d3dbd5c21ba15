#include "gen/gen.h"
#include "api/api.h"

static struct pgo_error *translate(struct pgokit_gen_options given, struct pgo_gen_options *options) {
    options->binaries = pgo_api_list(given.binaries);
    options->debug_folders = pgo_api_list(given.debug_folders);
    options->gcc_release = given.gcc_version;
    if (given.contexts != PGOKIT_CONTEXTS_WITH_PROBES)
        options->contexts.when =
            given.contexts == PGOKIT_CONTEXTS_NEVER ? PGO_CONTEXTS_NEVER : PGO_CONTEXTS_ALWAYS;
    options->ignore_probes = given.ignore_probes;
    options->symbol_list = given.symbol_list;
    options->parallel = pgo_api_parallel(given.threads);
    PGO_TRY(pgo_api_format(given.format, &options->format));
    return pgo_gen_options_settle(options);
}

/* The first fate is to be used. */
static uint64_t dropped(const uint64_t *by_fate, int fate_count) {
    uint64_t sum = 0;
    for (int fate = 1; fate < fate_count; fate++)
        pgo_accumulate(&sum, by_fate[fate]);
    return sum;
}

static struct pgokit_gen_result result_of(const struct pgo_gen *gen) {
    g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
    PGO_FOREACH (note, gen->notes)
        g_strv_builder_add(notes, *note);
    struct pgokit_gen_binary *binaries = g_new(struct pgokit_gen_binary, gen->subjects.len);
    PGO_FOREACH (subject, gen->subjects)
        binaries[subject - gen->subjects.at] = (struct pgokit_gen_binary){
            pgo_api_binary(g_strdup(subject->path), &subject->build_id, subject->samples),
            g_strdup(subject->output), subject->trouble ? g_strdup(subject->trouble->message) : NULL};
    const struct pgo_product *first = gen->products.at;
    return (struct pgokit_gen_result){
        .used_samples = gen->tally.samples[PGO_SAMPLE_USED],
        .dropped_samples = dropped(gen->tally.samples, PGO_SAMPLE_FATES),
        .used_ranges = gen->tally.ranges[PGO_RANGE_USED],
        .dropped_ranges = dropped(gen->tally.ranges, PGO_RANGE_FATES),
        .format = gen->products.len ? pgo_format_name(first->format) : NULL,
        .density = gen->products.len ? first->density : 0,
        .binaries = binaries,
        .binary_count = gen->subjects.len,
        .notes = g_strv_builder_end(notes),
    };
}

struct pgokit_error *pgokit_gen(const char *const *recordings, const char *output,
                                const struct pgokit_gen_options *options, struct pgokit_gen_result *result) {
    struct pgo_gen_options settled = {.recordings = pgo_api_list(recordings), .output = output};
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_gen_deinit) struct pgo_gen gen = {&settled, .names = names};
    struct pgo_error *error =
        translate(PGO_API_OPTIONS(pgokit_gen_options, options), &settled) ?: pgo_gen_run(&gen);
    if (result)
        *result = result_of(&gen);
    return pgo_api_error(error);
}

void pgokit_gen_result_deinit(struct pgokit_gen_result *result) {
    for (size_t i = 0; i < result->binary_count; i++) {
        g_free((char *)result->binaries[i].binary.path);
        g_free((char *)result->binaries[i].output);
        g_free((char *)result->binaries[i].left_out);
    }
    g_free(result->binaries);
    g_strfreev(result->notes);
    *result = (struct pgokit_gen_result){0};
}
