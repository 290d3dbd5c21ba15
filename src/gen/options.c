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
                      {options->symbol_list, "--symbol-list"}};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i].is_given)
            return candidates[i].name;
    return NULL;
}

static struct pgo_error *settle_format(struct pgo_gen_options *options) {
    const char *for_llvm = option_for_llvm(options), *remedy = "leave it out, or choose another format";
    unsigned release = options->gcc_release;
    if (release && (release < PGO_GCC_MIN_RELEASE || release > PGO_GCC_MAX_RELEASE))
        return pgo_error_create("--gcc-version takes %d to %d", PGO_GCC_MIN_RELEASE, PGO_GCC_MAX_RELEASE);
    if (!options->format && (release || for_llvm))
        options->format = release ? &pgo_format_gcc : &pgo_format_llvm;
    if (release && options->format != &pgo_format_gcc)
        return pgo_error_advise(pgo_error_create("--gcc-version is only for -f gcc"), "%s", remedy);
    if (for_llvm && (options->format == &pgo_format_gcc || pgo_gen_family(options) != PGO_FAMILY_SAMPLES))
        return pgo_error_advise(pgo_error_create("%s is only for LLVM's formats", for_llvm), "%s", remedy);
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
