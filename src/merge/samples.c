/* Merges the profiles that compilers read. */
#include "merge/family.h"
#include "merge/sum.h"
#include "profile/layout.h"
#include "profile/rename.h"

/* What the files among the edits hold. They are read first, since a sum can take long. */
struct lists {
    GHashTable *new_names;
    pgo_name_list symbols;
};

static struct pgo_error *lists_init(struct lists *lists, struct pgo_names *names,
                                    const struct pgo_sample_edits *edits) {
    if (edits->remapping)
        PGO_TRY(pgo_renames_read(names, edits->remapping, lists->new_names = g_hash_table_new(NULL, NULL)));
    return edits->symbol_list ? pgo_symbols_read(names, edits->symbol_list, &lists->symbols) : NULL;
}

static void lists_deinit(struct lists *lists) {
    g_clear_pointer(&lists->new_names, g_hash_table_unref);
    PGO_FREE(lists->symbols);
}

static uint64_t cold_threshold(const struct pgo_profile *profile, const struct pgo_sample_edits *edits,
                               const struct pgo_parallel *parallel) {
    if (edits->cold_count)
        return *edits->cold_count;
    struct pgo_summary summary = pgo_profile_summary(profile, parallel);
    return pgo_summary_threshold(&summary, edits->cold_cutoff ? *edits->cold_cutoff : PGO_COLD_CUTOFF);
}

/* In the order of llvm-profdata. */
static struct pgo_error *edit(const struct pgo_merge_job *job, const struct pgo_sample_edits *edits,
                              const struct lists *lists, struct pgo_profile *profile) {
    profile->traits.flow_sensitive |= edits->flow_sensitive;
    if (profile->traits.flow_sensitive && edits->discriminator_mask)
        pgo_profile_mask_discriminators(profile, edits->discriminator_mask);
    if (lists->new_names)
        pgo_profile_rename(profile, lists->new_names);
    pgo_profile_recover_names(profile, profile);
    if (edits->merge_cold || edits->trim_cold) {
        const struct pgo_cold_contexts how = {cold_threshold(profile, edits, &job->options->parallel),
                                              edits->merge_cold, edits->cold_frames ?: 1, edits->trim_cold};
        pgo_profile_shed_cold_contexts(profile, how, &job->report->cold_contexts);
    }
    if (edits->layout == PGO_LAYOUT_FLAT)
        pgo_profile_flatten(profile);
    else if (edits->layout == PGO_LAYOUT_NEST)
        PGO_TRY(pgo_profile_nest(profile, edits->duplicate_into_base));
    if (edits->keep && *edits->keep)
        PGO_TRY(pgo_profile_grep(profile, edits->keep, false, &job->report->filtered));
    if (edits->remove && *edits->remove)
        PGO_TRY(pgo_profile_grep(profile, edits->remove, true, &job->report->filtered));

    if (edits->gcc_release)
        profile->traits.afdo_version = pgo_afdo_version_for(edits->gcc_release);
    /* Such a GCC keeps only the last count of each line, and finds no inlinee that has a discriminator. */
    if (edits->gcc_release && edits->gcc_release < PGO_GCC_DISCRIMINATORS_RELEASE)
        pgo_profile_mask_discriminators(profile, 0);
    profile->traits.partial |= edits->partial;
    if (edits->drop_symbols)
        profile->symbols.len = 0;
    PGO_FOREACH (symbol, lists->symbols)
        PGO_PUSH(profile->symbols, *symbol);
    return NULL;
}

/* That of the `inputs`, which may be NULL, unless an edit needs another. */
static const struct pgo_format *default_format(const struct pgo_sample_edits *edits,
                                               const struct pgo_format *inputs) {
    if (edits->gcc_release)
        return &pgo_format_gcc;
    bool needs_extbinary = edits->md5 || edits->compress || edits->partial || edits->flow_sensitive ||
                           edits->symbol_list || (edits->split && inputs != &pgo_format_llvm_text);
    return inputs && needs_extbinary ? &pgo_format_llvm : inputs;
}

static void take_stock(struct pgo_profile *profile, const struct pgo_write_report *written,
                       struct pgo_merge_report *report) {
    if (written->has_numbers_for_names)
        g_ptr_array_add(
            report->warnings,
            g_strdup("MD5 names were written as numbers: a compiler finds them only with -f llvm"));
    report->over_limit = written->over_limit;
    report->namesakes = written->namesakes;
    report->not_in_format = written->features ? pgo_features_describe(written->features) : NULL;
    report->functions = profile->functions.len - written->over_limit.functions - written->namesakes.functions;
    report->max_count = report->format == &pgo_format_gcc ? INT64_MAX : UINT64_MAX;
    PGO_FOREACH (function, profile->functions)
        report->saturated_functions += (*function)->samples.total >= report->max_count;
    report->conflicts = profile->conflicts;
    profile->conflicts = (pgo_conflicts){0};
}

struct pgo_error *pgo_merge_samples(const struct pgo_merge_job *job) {
    const struct pgo_merge_options *options = job->options;
    const struct pgo_sample_edits *edits = options->edits ?: &(struct pgo_sample_edits){0};
    PGO_GUARD(lists_deinit) struct lists lists = {0};
    PGO_TRY(lists_init(&lists, job->names, edits));
    PGO_OWNED(pgo_profile) *sum = NULL;
    const struct pgo_format *format = NULL;
    PGO_TRY(pgo_sum(job->names, job->inputs, &options->parallel, pgo_merge_skipped(job), &format, &sum));
    PGO_TRY(edit(job, edits, &lists, sum));

    job->report->format = options->format ?: default_format(edits, format);
    if (!job->report->format)
        return pgo_error_advise(
            pgo_error_create("%s: not written: some inputs are in GCC's format and some in LLVM's, and the "
                             "two compilers' counts differ in meaning",
                             options->output),
            "merge each compiler's profiles apart; or, if all come from one, name its format with -f");
    struct pgo_write_report written;
    const struct pgo_write_options write = {.parallel = options->parallel,
                                            .md5 = edits->md5,
                                            .compress = edits->compress,
                                            .split = edits->split,
                                            .lossy = options->lossy,
                                            .size_limit = edits->size_limit,
                                            .report = &written};
    PGO_TRY(pgo_profile_write(sum, job->report->format, &write, options->output));
    take_stock(sum, &written, job->report);
    return NULL;
}
