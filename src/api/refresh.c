/* Check and refresh, which share the matcher. */
#include "refresh/bolt/refresh.h"
#include "api/profile.h"
#include "check/verdicts.h"
#include "format/bolt.h"
#include "format/kinds.h"
#include "profile/bolt_view.h"
#include "profile/density.h"

static struct pgo_refresh_options options_for(struct pgokit_code code, const struct pgokit_profile *input) {
    return (struct pgo_refresh_options){
        .evidence = {pgo_api_list(code.targets), code.old_binary, code.old_source, code.new_source,
                     pgo_api_list(code.debug_folders)},
        .match = {.thresholds = {PGO_DEFAULT_RENAME_SIMILARITY, PGO_DEFAULT_RENAME_CALLS,
                                 PGO_DEFAULT_RENAME_SITES},
                  .parallel = input->parallel},
    };
}

static struct pgokit_fates fates_of(const struct pgo_account *account) {
    const uint64_t *samples = account->samples;
    return (struct pgokit_fates){samples[PGO_FATE_UNCHANGED], samples[PGO_FATE_MOVED],
                                 samples[PGO_FATE_RENAMED],   samples[PGO_FATE_LOST],
                                 samples[PGO_FATE_UNCHECKED], pgo_account_stale_percent(account)};
}

/* Check */

static struct pgo_error *check_samples(struct pgo_profile *profile, const struct pgo_refresh_options *options,
                                       struct pgokit_check_result *result) {
    if (pgo_evidence_is_given(&options->evidence)) {
        PGO_GUARD(pgo_refreshed_deinit) struct pgo_refreshed refreshed = {0};
        PGO_TRY(pgo_refresh(profile, options, &refreshed));
        result->fates = fates_of(&refreshed.account);
    }
    result->density = pgo_profile_density(profile, PGO_DEFAULT_DENSITY_CUTOFF);
    return NULL;
}

static struct pgo_error *check_bolt(const struct pgo_bolt_profile *profile,
                                    const struct pgo_refresh_options *options,
                                    struct pgokit_check_result *result) {
    PGO_TRY(pgo_evidence_check_for_verdicts(&options->evidence));
    if (options->evidence.targets) {
        PGO_GUARD(pgo_verdicts_deinit) struct pgo_verdicts verdicts = {0};
        PGO_TRY(pgo_verdicts_init(&verdicts, profile, options->evidence.targets[0],
                                  &(struct pgo_bolt_attach_options){.parallel = options->match.parallel}));
        const uint64_t *samples = verdicts.attachment.samples;
        result->fates = (struct pgokit_fates){
            .unchanged = samples[PGO_BOLT_VALID],
            .lost = pgo_saturating_add(samples[PGO_BOLT_STALE], samples[PGO_BOLT_IGNORED]),
            .unchecked = pgo_saturating_add(samples[PGO_BOLT_NO_CFG], samples[PGO_BOLT_UNVERIFIED]),
            .stale_percent = verdicts.stale_percent};
    }
    PGO_OWNED(pgo_profile) *view = pgo_bolt_view(profile);
    result->density = pgo_profile_density(view, PGO_DEFAULT_DENSITY_CUTOFF);
    return NULL;
}

static struct pgo_error *check(const char *path, struct pgokit_check_options given,
                               struct pgokit_check_result *result) {
    PGO_GUARD(pgo_api_profile_deinit) struct pgokit_profile input = {0};
    PGO_TRY(pgo_api_profile_init(&input, path, given.threads));
    const struct pgo_refresh_options options = options_for(given.code, &input);
    if (input.samples)
        return check_samples(input.samples, &options, result);
    if (input.bolt)
        return check_bolt(input.bolt, &options, result);
    return pgo_family_refuse(path, pgo_format_family(input.format), "check");
}

struct pgokit_error *pgokit_check(const char *profile, const struct pgokit_check_options *options,
                                  struct pgokit_check_result *result) {
    struct pgokit_check_result found = {0};
    struct pgo_error *error = check(profile, PGO_API_OPTIONS(pgokit_check_options, options), &found);
    if (result)
        *result = found;
    return pgo_api_error(error);
}

/* Refresh */

struct job {
    struct pgokit_profile input;
    struct pgo_refresh_options options;
    const struct pgo_format *format;
    const char *output;
    bool lossy;
};

static void job_deinit(struct job *job) {
    pgo_api_profile_deinit(&job->input);
}

static struct pgo_error *refresh_samples(const struct job *job, struct pgokit_refresh_result *result) {
    PGO_GUARD(pgo_refreshed_deinit) struct pgo_refreshed refreshed = {0};
    PGO_TRY(pgo_refresh(job->input.samples, &job->options, &refreshed));
    result->fates = fates_of(&refreshed.account);
    struct pgo_write_report written = {0};
    const struct pgo_write_options how = {job->input.parallel, .lossy = job->lossy, .report = &written};
    PGO_TRY(pgo_refreshed_write(&refreshed, job->input.path, job->format, how, job->output));
    result->losses = pgo_api_losses(refreshed.profile, &written);
    pgo_accumulate(&result->losses.other_versions,
                   pgo_api_conflicting_samples(job->input.samples->conflicts));
    return NULL;
}

static struct pgo_error *refresh_bolt(const struct job *job, struct pgokit_refresh_result *result) {
    PGO_GUARD(pgo_bolt_refreshed_deinit) struct pgo_bolt_refreshed refreshed = {0};
    PGO_TRY(pgo_bolt_refresh(job->input.bolt, pgo_bolt_form_of(job->format), &job->options, &refreshed));
    result->fates = fates_of(&refreshed.fates.account);
    result->dropped_records = refreshed.misfits + refreshed.accesses;
    return pgo_bolt_refreshed_write(&refreshed, job->input.path, job->output);
}

static struct pgo_error *refresh(const char *path, const char *output, struct pgokit_refresh_options given,
                                 struct pgokit_refresh_result *result) {
    PGO_TRY(pgo_api_require(output, "output"));
    PGO_GUARD(job_deinit) struct job job = {.output = output, .lossy = given.lossy};
    PGO_TRY(pgo_api_profile_init(&job.input, path, given.threads));
    job.options = options_for(given.code, &job.input);
    job.options.match.keep_names = given.no_renames;
    job.format = job.input.format;
    enum pgo_family family = pgo_format_family(job.format);
    PGO_TRY(pgo_api_format(given.format, &job.format));
    PGO_TRY(pgo_family_check_output(family, job.format));
    PGO_TRY(pgo_evidence_check_output(&job.options.evidence, output));
    if (job.input.samples)
        return refresh_samples(&job, result);
    return job.input.bolt ? refresh_bolt(&job, result) : pgo_family_refuse(path, family, "refresh");
}

struct pgokit_error *pgokit_refresh(const char *profile, const char *output,
                                    const struct pgokit_refresh_options *options,
                                    struct pgokit_refresh_result *result) {
    struct pgokit_refresh_result found = {0};
    struct pgo_error *error =
        refresh(profile, output, PGO_API_OPTIONS(pgokit_refresh_options, options), &found);
    if (result)
        *result = found;
    return pgo_api_error(error);
}
