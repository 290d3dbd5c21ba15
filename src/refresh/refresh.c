#include "refresh/refresh.h"

#include "binary/outlines.h"
#include "ir/ir.h"
#include "match/unchanged.h"
#include "profile/rename.h"
#include "refresh/follow.h"
#include "refresh/gcc.h"
#include "refresh/predict.h"

#include <ar.h>
#include <elf.h>

/* A profile that was itself refreshed, or merged from builds with other flags, has a few such samples. */
static const double MAX_SHARE_UNKNOWN_TO_OLD_BINARY = 0.1;

struct job {
    struct pgo_profile *profile;
    const struct pgo_evidence *evidence;
    const struct pgo_parallel *parallel;
    struct pgo_outlines *old, *new;
    struct pgo_correspondence correspondence;
    bool keeps_code;
    GHashTable *wanted; /* the names in the profile's records; NULL while they are hashed */
    struct pgo_gcc_terms old_terms, new_terms;
};

static void job_deinit(struct job *job) {
    pgo_correspondence_deinit(&job->correspondence);
    g_clear_pointer(&job->wanted, g_hash_table_unref);
    pgo_outlines_destroy(job->old);
    pgo_outlines_destroy(job->new);
}

static struct pgo_outlines *create_outlines(const struct pgo_profile *profile) {
    return pgo_outlines_create(profile->names, profile->traits.probes, profile->traits.flow_sensitive);
}

static struct pgo_gcc_terms *if_for_gcc(const struct job *job, struct pgo_gcc_terms *terms) {
    terms->tags = job->profile->tags;
    return job->profile->traits.afdo_version ? terms : NULL;
}

/* The new code */

static struct pgo_error *is_elf(const char *path, bool *ret) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    PGO_TRY(pgo_file_init(&file, path));
    *ret = file.size >= SELFMAG && memcmp(file.bytes, ELFMAG, SELFMAG) == 0;
    if (file.size >= SARMAG && memcmp(file.bytes, ARMAG, SARMAG) == 0)
        return pgo_error_advise(pgo_error_create("%s: a static library", path),
                                "name the program or shared library that it is linked into");
    if (*ret || pgo_is_ir(&file))
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: neither an ELF file nor LLVM IR", path),
                            "name the new binary, or its .bc or .ll files");
}

static struct pgo_error *read_targets(struct job *job) {
    PGO_LOCAL_VECTOR(const char *, modules);
    for (const char *const *path = job->evidence->targets; path && *path; path++) {
        bool is_binary = false;
        PGO_TRY(is_elf(*path, &is_binary));
        if (is_binary)
            PGO_TRY(pgo_binary_add_outlines(
                job->new, *path,
                &(struct pgo_binary_outline_options){.wanted = job->evidence->old_source ? NULL : job->wanted,
                                                     .may_differ = true,
                                                     .with_files = job->keeps_code,
                                                     .parallel = *job->parallel,
                                                     .debug_folders = job->evidence->debug_folders,
                                                     .gcc = if_for_gcc(job, &job->new_terms)}));
        else if (job->profile->traits.afdo_version)
            return pgo_error_advise(
                pgo_error_create("%s: the profile is for GCC, but this is LLVM IR", *path),
                "name a binary that GCC built");
        else
            PGO_PUSH(modules, *path);
    }
    PGO_PUSH(modules, NULL);
    if (modules.len > 1)
        PGO_TRY(pgo_ir_add_outlines(job->new, modules.at, job->parallel));
    pgo_outlines_finish(job->new, job->parallel);
    return NULL;
}

/* The old code */

static bool has_hashed_names(const struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        if ((*function)->samples.name->is_guid)
            return true;
    return false;
}

static void add_profile(struct job *job) {
    PGO_FOREACH (function, job->profile->functions)
        pgo_outlines_add_profiled(job->old, *function);
    job->wanted = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (outline, job->old->all)
        g_hash_table_add(job->wanted, (void *)(*outline)->name);
    PGO_FOREACH (symbol, job->profile->symbols)
        pgo_outlines_refer(job->old, *symbol);
}

static struct pgo_error *add_old_binary(struct job *job) {
    if (!job->evidence->old_binary)
        return NULL;
    const struct pgo_binary_outline_options options = {job->wanted,
                                                       false,
                                                       job->evidence->old_source,
                                                       *job->parallel,
                                                       job->evidence->debug_folders,
                                                       if_for_gcc(job, &job->old_terms)};
    return pgo_binary_add_outlines(job->old, job->evidence->old_binary, &options);
}

static void add_spelling(GHashTable *spellings, struct pgo_names *names, const struct pgo_name *name) {
    g_hash_table_insert(spellings, (void *)pgo_names_intern_guid(names, pgo_name_guid(name)), (void *)name);
}

/* A symbol list is never hashed. Without it, one function would go by two names. */
static void spell_out_names(struct job *job) {
    g_autoptr(GHashTable) spellings = g_hash_table_new(NULL, NULL);
    struct pgo_names *names = job->profile->names;
    PGO_FOREACH (symbol, job->profile->symbols)
        add_spelling(spellings, names, *symbol);
    PGO_FOREACH (outline, job->old->all)
        add_spelling(spellings, names, (*outline)->name);
    PGO_FOREACH (outline, job->new->all)
        add_spelling(spellings, names, (*outline)->name);
    pgo_profile_rename(job->profile, spellings);
}

/* Every record of a profile comes from an instruction or a probe of its binary. */
static struct pgo_error *check_old_binary(const struct job *job) {
    double known = 0, unknown = 0;
    PGO_FOREACH (outline, job->old->all) {
        const struct pgo_outline *function = *outline;
        PGO_FOREACH (site, function->sites)
            if (function->is_compiled && !pgo_is_line_zero(function, site))
                *(site->is_compiled && !function->has_other_versions ? &known : &unknown) +=
                    (double)site->count;
    }
    if (!job->evidence->old_binary ||
        (known > 0 && unknown <= MAX_SHARE_UNKNOWN_TO_OLD_BINARY * (known + unknown)))
        return NULL;
    return pgo_error_advise(
        pgo_error_create(
            "%s: not the binary that the profile was made from: it has no code for %.0f%% of the samples",
            job->evidence->old_binary, known > 0 ? 100 * unknown / (known + unknown) : 100),
        "give --old the build that was recorded, or leave it out");
}

static struct pgo_error *read_old_code(struct job *job) {
    PGO_TRY(add_old_binary(job));
    if (!job->wanted) {
        spell_out_names(job);
        add_profile(job);
    }
    pgo_outlines_finish(job->old, job->parallel);
    PGO_TRY(check_old_binary(job));
    if (job->evidence->old_source)
        PGO_TRY(pgo_follow_sources(job->old, job->evidence->old_source, job->evidence->new_source,
                                   job->parallel));
    return NULL;
}

static struct pgo_error *read_side(void *context, size_t side, G_GNUC_UNUSED unsigned worker) {
    return side == 0 ? read_targets(context) : read_old_code(context);
}

/* The outcome */

static void gather(const struct job *job, const struct pgo_account *accounts,
                   struct pgo_refreshed *refreshed) {
    for (uint32_t i = 0; i < job->old->all.len; i++) {
        const struct pgo_counterpart *counterpart = &job->correspondence.counterparts[i];
        if (!counterpart->old->is_profiled)
            continue;
        PGO_PUSH(refreshed->functions,
                 (struct pgo_function_outcome){counterpart->old->name, pgo_counterpart_name(counterpart),
                                               counterpart->standing, accounts[i]});
        for (int fate = 0; fate < PGO_FATES; fate++)
            pgo_accumulate(&refreshed->account.samples[fate], accounts[i].samples[fate]);
    }
}

struct pgo_error *pgo_refresh(struct pgo_profile *profile, const struct pgo_refresh_options *options,
                              struct pgo_refreshed *ret) {
    *ret = (struct pgo_refreshed){.had_hashed_names = has_hashed_names(profile)};
    struct pgo_evidence evidence = options->evidence;
    PGO_TRY(pgo_evidence_settle_for_samples(&evidence, profile->traits.probes));
    PGO_GUARD(job_deinit)
    struct job job = {profile,
                      &evidence,
                      &options->match.parallel,
                      .old = create_outlines(profile),
                      .new = create_outlines(profile),
                      .keeps_code = options->keeps_code};
    if (profile->traits.afdo_version)
        pgo_gcc_rejoin_clones(profile);
    if (!ret->had_hashed_names)
        add_profile(&job);
    /* Hashed names can only be spelt out once the new code has been read. */
    const struct pgo_parallel in_turn = {.threads = 1};
    PGO_TRY(pgo_parallel_for(ret->had_hashed_names ? &in_turn : job.parallel, NULL, 2, read_side, &job));
    if (!job.evidence->targets)
        pgo_predict_outlines(job.old, job.new, job.parallel);

    pgo_correspondence_init(&job.correspondence, job.old, job.new, &options->match);
    g_autofree struct pgo_account *accounts = g_new0(struct pgo_account, job.old->all.len);
    ret->profile = pgo_profile_remap(profile, &job.correspondence, accounts);
    pgo_gcc_carry_tags(profile, &job.correspondence, job.new_terms.release, ret->profile);
    gather(&job, accounts, ret);
    ret->staleness = pgo_measure_staleness(profile, &job.correspondence);
    if (options->keeps_code)
        ret->code = g_steal_pointer(&job.new);
    return NULL;
}

static int by_name(const void *left, const void *right) {
    const struct pgo_function_outcome *a = left, *b = right;
    return pgo_name_compare(a->name, b->name);
}

void pgo_refreshed_sort(struct pgo_refreshed *refreshed) {
    PGO_SORT(refreshed->functions, by_name);
}

void pgo_refreshed_deinit(struct pgo_refreshed *refreshed) {
    g_clear_pointer(&refreshed->profile, pgo_profile_destroy);
    g_clear_pointer(&refreshed->code, pgo_outlines_destroy);
    PGO_FREE(refreshed->functions);
}

struct pgo_error *pgo_refreshed_write(const struct pgo_refreshed *refreshed, const char *input,
                                      const struct pgo_format *format, struct pgo_write_options how,
                                      const char *output) {
    const uint64_t *samples = refreshed->account.samples;
    if (!samples[PGO_FATE_UNCHANGED] && !samples[PGO_FATE_MOVED] && !samples[PGO_FATE_RENAMED])
        return pgo_error_advise(
            pgo_error_create("%s: none of its samples has a place in the new code", input),
            PGO_OTHER_PROGRAM_REMEDY);
    how.md5 |= refreshed->had_hashed_names && format == &pgo_format_llvm;
    return pgo_profile_write(refreshed->profile, format, &how, output);
}
