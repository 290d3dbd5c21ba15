/* perf.data in all of its forms, the text of `perf script`, and pre-aggregated text: through `gen` to counts,
 * and on to a profile of the program that the seeds recorded. Going by the counts must change nothing. */
#include "gen/gen.h"
#include "support/fuzz.h"

static struct pgo_error *generate(const char *input, const char *output, struct pgo_gen_options options) {
    options.recordings = (const char *const[]){input, NULL};
    options.binaries = (const char *const[]){"app", NULL};
    options.output = output;
    options.parallel = fuzz_one_thread;
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_gen_deinit) struct pgo_gen gen = {&options, .names = names};
    return pgo_gen_run(&gen);
}

static void require_same_bytes(const char *path, const char *other_path) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_GUARD(pgo_file_deinit) struct pgo_file other = {0};
    fuzz_require(pgo_file_init(&file, path));
    fuzz_require(pgo_file_init(&other, other_path));
    g_assert_cmpmem(file.bytes, file.size, other.bytes, other.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const struct pgo_gen_options kinds[] = {
        {.format = &pgo_format_llvm},
        {.format = &pgo_format_llvm_text,
         .contexts = {.no_preinliner = true, .flat = true},
         .trim_cold = true},
        {.format = &pgo_format_llvm, .contexts.when = PGO_CONTEXTS_ALWAYS, .ignore_probes = true},
        {.format = &pgo_format_llvm, .contexts.when = PGO_CONTEXTS_NEVER},
        {.format = &pgo_format_gcc, .gcc_release = 12, .ignore_probes = true},
        {.format = &pgo_format_bolt},
        {.format = &pgo_format_bolt_yaml},
    };
    const char *input = fuzz_file("input", bytes, size), *counts = fuzz_path("counts");
    const char *direct = fuzz_path("direct"), *counted = fuzz_path("counted");
    if (!fuzz_succeeds(generate(input, counts, (struct pgo_gen_options){.format = &pgo_format_counts})))
        return 0;
    /* A profile takes far longer than counts, so only some inputs go on to one. */
    unsigned choice = 0;
    for (size_t i = 0; i < size; i++)
        choice += bytes[i];
    choice %= 3 * G_N_ELEMENTS(kinds);
    if (choice < G_N_ELEMENTS(kinds) && fuzz_succeeds(generate(input, direct, kinds[choice]))) {
        fuzz_require(generate(counts, counted, kinds[choice]));
        require_same_bytes(direct, counted);
    }
    return 0;
}
