/* Merges the profiles that compilers read. */
#include "cli/conflicts.h"
#include "cli/merge.h"
#include "format/sum.h"
#include "profile/layout.h"
#include "profile/rename.h"
#include "profile/summary.h"

#include <stdio.h>

/* The options, checked, and what came of them. */
struct job {
    GHashTable *new_names;
    pgo_name_list symbols;
    uint64_t cold_frames, cold_cutoff, cold_count, gcc_release;
    struct pgo_write_options write;

    struct pgo_sum sum;
    struct pgo_tally trimmed, filtered;
    struct pgo_write_report written;
};

static void job_deinit(struct job *job) {
    g_clear_pointer(&job->new_names, g_hash_table_unref);
    PGO_FREE(job->symbols);
    pgo_sum_deinit(&job->sum);
}

static struct pgo_error *plan(const struct pgo_merge *merge, struct job *job) {
    const struct pgo_cli *cli = merge->cli;
    const struct pgo_samples_options *o = merge->samples;
    if (o->layout && !g_strv_contains((const char *[]){"nest", "flat", NULL}, o->layout))
        return pgo_cli_misuse(cli, "--convert-sample-profile-layout takes nest or flat, not `%s`", o->layout);

    job->write = (struct pgo_write_options){.parallel = cli->parallel,
                                            .md5 = o->md5,
                                            .compress = o->compress,
                                            .split = o->split,
                                            .lossy = merge->lossy,
                                            .report = &job->written};
    job->cold_frames = 1;
    job->cold_cutoff = PGO_COLD_CUTOFF;
    PGO_TRY(pgo_cli_number(cli, "output-size-limit", o->size_limit, 0, UINT64_MAX, &job->write.size_limit));
    PGO_TRY(pgo_cli_number(cli, "sample-frame-depth-for-cold-context", o->cold_frames, 1, UINT32_MAX,
                           &job->cold_frames));
    PGO_TRY(pgo_cli_number(cli, "profile-summary-cutoff-cold", o->cold_cutoff, 0, PGO_COLD_CUTOFF,
                           &job->cold_cutoff));
    PGO_TRY(
        pgo_cli_number(cli, "profile-summary-cold-count", o->cold_count, 0, UINT64_MAX, &job->cold_count));
    PGO_TRY(pgo_cli_number(cli, "gcc-version", o->gcc_version, PGO_GCC_MIN_RELEASE, PGO_GCC_MAX_RELEASE,
                           &job->gcc_release));

    if (o->remapping)
        PGO_TRY(pgo_renames_read(merge->names, o->remapping, job->new_names = g_hash_table_new(NULL, NULL)));
    return o->symbol_list ? pgo_symbols_read(merge->names, o->symbol_list, &job->symbols) : NULL;
}

/* In the order of llvm-profdata. */
static struct pgo_error *transform(const struct pgo_samples_options *o, struct job *job) {
    struct pgo_profile *profile = job->sum.profile;
    if (job->new_names)
        pgo_profile_rename(profile, job->new_names);
    pgo_profile_recover_names(profile, profile);
    if (o->merge_cold || o->trim_cold) {
        struct pgo_summary summary = pgo_profile_summary(profile, &job->write.parallel);
        uint64_t threshold =
            o->cold_count ? job->cold_count : pgo_summary_threshold(&summary, job->cold_cutoff);
        pgo_profile_shed_cold_contexts(
            profile, (struct pgo_cold_contexts){threshold, o->merge_cold, job->cold_frames, o->trim_cold},
            &job->trimmed);
    }
    if (g_strcmp0(o->layout, "flat") == 0)
        pgo_profile_flatten(profile);
    else if (o->layout)
        PGO_TRY(pgo_profile_nest(profile, o->duplicate_into_base));
    if (o->function && *o->function)
        PGO_TRY(pgo_profile_grep(profile, o->function, false, &job->filtered));
    if (o->no_function && *o->no_function)
        PGO_TRY(pgo_profile_grep(profile, o->no_function, true, &job->filtered));

    if (job->gcc_release)
        profile->traits.afdo_version = pgo_afdo_version_for(job->gcc_release);
    profile->traits.partial |= o->partial;
    profile->traits.flow_sensitive |= o->flow_sensitive;
    if (o->drop_symbols)
        profile->symbols.len = 0;
    PGO_FOREACH (symbol, job->symbols)
        PGO_PUSH(profile->symbols, *symbol);
    return NULL;
}

static uint64_t count_saturated(const struct pgo_profile *profile) {
    uint64_t count = 0;
    PGO_FOREACH (function, profile->functions)
        count += (*function)->samples.total == UINT64_MAX;
    return count;
}

static void print_tally(struct pgo_tally tally, const char *noun, const char *reason) {
    if (tally.functions)
        fprintf(stderr, "pgokit: left out %s samples of %s %s%s: %s\n", pgo_grouped(tally.samples).text,
                pgo_grouped(tally.functions).text, noun, pgo_plural(tally.functions), reason);
}

static void report(struct pgo_merge *merge, struct job *job) {
    struct pgo_profile *profile = job->sum.profile;
    g_autofree char *features = pgo_features_describe(job->written.features);
    struct pgo_merged merged = {job->sum.skipped,
                                profile->functions.len - job->written.over_limit.functions -
                                    job->written.namesakes.functions,
                                count_saturated(profile), .not_in_format = *features ? features : NULL};
    if (merge->cli->json) {
        json_t *left_out = json_pack("{so so so so so}", "checksum_conflicts",
                                     pgo_json_conflicts(&profile->conflicts), "cold_contexts",
                                     pgo_json_tally(job->trimmed), "filtered", pgo_json_tally(job->filtered),
                                     "over_size_limit", pgo_json_tally(job->written.over_limit), "namesakes",
                                     pgo_json_tally(job->written.namesakes));
        pgo_json_print(pgo_merge_json(merge, &merged, left_out));
        return;
    }
    pgo_merge_print(merge, &merged);
    pgo_conflicts_print(&profile->conflicts);
    print_tally(job->trimmed, "context", "cold");
    print_tally(job->filtered, "function", "filtered by name");
    print_tally(job->written.over_limit, "function", "over the size limit");
    print_tally(job->written.namesakes, "function",
                "GCC before 16 cannot tell it from a hotter one of its name");
}

struct pgo_error *pgo_merge_samples(struct pgo_merge *merge) {
    PGO_GUARD(job_deinit) struct job job = {0};
    PGO_TRY(plan(merge, &job));
    PGO_TRY(pgo_sum_init(&job.sum, merge->names, merge->inputs, merge->skip_bad, &merge->cli->parallel));
    PGO_TRY(transform(merge->samples, &job));
    merge->format = merge->format ?: job.sum.format;
    PGO_TRY(pgo_profile_write(job.sum.profile, merge->format, &job.write, merge->output));
    pgo_cli_end_progress(merge->cli);
    report(merge, &job);
    return NULL;
}
