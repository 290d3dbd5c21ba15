#include "gen/options.h"

#include "base/output.h"
#include "profile/density.h"

/* The first option that only LLVM's formats have a use for, or NULL. */
static const char *option_for_llvm(const struct pgo_gen_options *options) {
    const struct pgo_context_options *contexts = &options->contexts;
    const struct {
        bool is_given;
        const char *name;
    } candidates[] = {{contexts->when == PGO_CONTEXTS_ALWAYS, "--context"},
                      {contexts->no_preinliner, "--no-preinliner"},
                      {contexts->keep_cold, "--keep-cold-contexts"},
                      {contexts->flat, "--flat-contexts"},
                      {contexts->max_depth, "--max-context-depth"},
                      {options->trim_cold, "--trim-cold"},
                      {options->symbol_list, "--symbol-list"},
                      {options->md5, "--use-md5"}};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i].is_given)
            return candidates[i].name;
    return NULL;
}

const char *pgo_gen_extension_of(const struct pgo_format *format) {
    const struct {
        const struct pgo_format *format;
        const char *extension;
    } extensions[] = {{&pgo_format_gcc, ".afdo"},
                      {&pgo_format_bolt, ".fdata"},
                      {&pgo_format_bolt_yaml, ".yaml"},
                      {&pgo_format_counts, ".counts"}};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (extensions[i].format == format)
            return extensions[i].extension;
    return ".prof";
}

/* The names of compilers' profiles say nothing: those for Clang often end in .afdo too. */
static const struct pgo_format *format_of_name(const char *path) {
    for (const struct pgo_format *const *format = pgo_formats; *format; format++)
        if (pgo_format_family(*format) != PGO_FAMILY_SAMPLES &&
            g_str_has_suffix(path, pgo_gen_extension_of(*format)))
            return g_file_test(path, G_FILE_TEST_IS_DIR) ? NULL : *format;
    return NULL;
}

static struct pgo_error *settle_format(struct pgo_gen_options *options) {
    const char *for_llvm = option_for_llvm(options), *remedy = "leave it out, or choose another format";
    unsigned release = options->gcc_release;
    if (release && (release < PGO_GCC_MIN_RELEASE || release > PGO_GCC_MAX_RELEASE))
        return pgo_error_create("--gcc-version takes %d to %d", PGO_GCC_MIN_RELEASE, PGO_GCC_MAX_RELEASE);
    options->format = options->format ?: format_of_name(options->output);
    if (!options->format && (release || for_llvm))
        options->format = release ? &pgo_format_gcc : &pgo_format_llvm;
    if (release && options->format != &pgo_format_gcc)
        return pgo_error_advise(pgo_error_create("--gcc-version is only for -f gcc"), "%s", remedy);
    if (for_llvm && (options->format == &pgo_format_gcc || pgo_gen_family(options) != PGO_FAMILY_SAMPLES))
        return pgo_error_advise(pgo_error_create("%s is only for LLVM's formats", for_llvm), "%s", remedy);
    if (options->md5 && options->format != &pgo_format_llvm)
        return pgo_error_advise(pgo_error_create("--use-md5 is only for -f llvm"), "%s", remedy);
    return NULL;
}

struct pgo_error *pgo_gen_options_settle(struct pgo_gen_options *options) {
    if (!options->recordings || !options->output)
        return pgo_error_create("no %s given", options->recordings ? "output" : "recording");
    PGO_TRY(pgo_output_spare(options->output, options->recordings));
    PGO_TRY(pgo_output_spare(options->output, options->binaries));
    PGO_TRY(settle_format(options));
    options->ignore_probes |= options->format == &pgo_format_gcc;
    options->contexts.no_preinliner |= options->contexts.keep_cold;
    options->density_cutoff = options->density_cutoff ?: PGO_DEFAULT_DENSITY_CUTOFF;
    return NULL;
}
