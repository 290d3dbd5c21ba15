#include "gen/gen.h"

#include "gen/attribute.h"
#include "gen/count.h"
#include "profile/algebra.h"

struct job {
    const struct pgo_gen_options *options;
    struct pgo_names *names;
    struct pgo_gen_tally *tally;
    pgo_subjects subjects;
    struct pgo_finder *finder;
};

static void job_deinit(struct job *job) {
    PGO_FOREACH (subject, job->subjects) {
        pgo_binary_destroy(subject->binary);
        pgo_counts_deinit(&subject->counts);
        g_free(subject->path);
    }
    PGO_FREE(job->subjects);
    pgo_finder_destroy(job->finder);
}

static struct pgo_error *check_pair(const struct pgo_binary *earlier, const struct pgo_binary *binary) {
    const struct pgo_elf *a = &earlier->elf, *b = &binary->elf;
    if (pgo_same_file(a->file.path, b->file.path) ||
        (pgo_build_id_is_known(&a->build_id) && pgo_build_id_equal(&a->build_id, &b->build_id)))
        return pgo_error_advise(pgo_error_create("%s: the same binary as %s", b->file.path, a->file.path),
                                "name each binary once");
    if (earlier->has_probes != binary->has_probes || a->is_flow_sensitive != b->is_flow_sensitive)
        return pgo_error_advise(pgo_error_create("%s: cannot share a profile with %s: only one has %s",
                                                 b->file.path, a->file.path,
                                                 earlier->has_probes != binary->has_probes
                                                     ? "pseudo-probes"
                                                     : "flow-sensitive discriminators"),
                                "build both with the same flags, or make a profile for each");
    return NULL;
}

static struct pgo_error *open_binaries(struct job *job) {
    PGO_TRY(pgo_finder_create(NULL, &job->finder));
    for (const char *const *path = job->options->binaries; *path; path++) {
        struct pgo_binary *binary = NULL;
        PGO_TRY(pgo_binary_open(*path, job->names, &binary));
        binary->finder = job->finder;
        binary->has_probes &= !job->options->ignore_probes;
        PGO_PUSH(job->subjects,
                 (struct pgo_subject){g_strdup(*path), binary->elf.build_id, .binary = binary});
        for (uint32_t i = 0; i + 1 < job->subjects.len; i++)
            PGO_TRY(check_pair(job->subjects.at[i].binary, binary));
    }
    return NULL;
}

/* Both halves begin with work for only one thread, so they run side by side. */
static struct pgo_error *read_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct job *job = context;
    if (half == 0)
        return pgo_count_recordings(job->options, job->subjects, job->tally);
    PGO_FOREACH (subject, job->subjects)
        PGO_TRY(pgo_binary_find_functions(subject->binary, &job->options->parallel));
    return NULL;
}

static bool has_samples(const struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        if ((*function)->samples.total)
            return true;
    return false;
}

static struct pgo_error *explain_empty_profile(const struct pgo_binary *binary, const uint64_t *ranges) {
    const char *path = binary->elf.file.path;
    if (ranges[PGO_RANGE_USED] && binary->has_probes)
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: the sampled code has no pseudo-probes", path),
            "build all of it with -fpseudo-probe-for-profiling, or use --ignore-probes");
    if (ranges[PGO_RANGE_NO_DEBUG_INFO] > ranges[PGO_RANGE_IMPOSSIBLE])
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: the sampled code has no debug information", path),
            "build all of it with -g");
    return pgo_error_advise(
        pgo_error_create("%s: no usable sample: no two branches in a row lead through any of its functions",
                         path),
        "record for longer with `perf record -b`, and name the very build that was recorded");
}

/* Clang's -gline-tables-only alone leaves out the line that a profile counts from, and the linkage names. */
static struct pgo_error *check_declarations(const struct pgo_code *code) {
    bool any_scope = false;
    for (uint32_t i = 0; i < code->binary->extents.len; i++) {
        PGO_FOREACH (instruction, code->listings[i].instructions) {
            if (instruction->scope && instruction->scope->first_line)
                return NULL;
            any_scope |= instruction->scope != NULL;
        }
    }
    if (!any_scope)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: its debug information does not say where the sampled functions are declared",
                         code->binary->elf.file.path),
        "build with -g, or add -fdebug-info-for-profiling to -gline-tables-only");
}

static struct pgo_error *profile_subject(struct job *job, const struct pgo_subject *subject,
                                         struct pgo_profile *profile) {
    struct pgo_gen_tally tally = {0};
    PGO_GUARD(pgo_execution_deinit) struct pgo_execution execution = {0};
    PGO_TRY(
        pgo_execution_init(&execution, subject->binary, &subject->counts, &job->options->parallel, &tally));
    PGO_TRY(check_declarations(execution.code));
    pgo_attribute(&execution, profile);
    for (int fate = 0; fate < PGO_RANGE_FATES; fate++)
        job->tally->ranges[fate] += tally.ranges[fate];
    return has_samples(profile) ? NULL : explain_empty_profile(subject->binary, tally.ranges);
}

/* Inline functions of C++ have a copy in each binary, and their counts add up. */
static struct pgo_error *add_subject(struct job *job, const struct pgo_subject *subject,
                                     struct pgo_profile *sum) {
    PGO_OWNED(pgo_profile) *term = pgo_profile_create(job->names);
    PGO_TRY(profile_subject(job, subject, term));
    PGO_FOREACH (function, term->functions)
        pgo_samples_add(&sum->arena,
                        &pgo_profile_function(sum, (*function)->context, (*function)->samples.name)->samples,
                        &(*function)->samples, 1);
    return NULL;
}

struct pgo_error *pgo_gen(const struct pgo_gen_options *options, struct pgo_names *names,
                          struct pgo_gen_tally *tally, struct pgo_profile **ret) {
    PGO_GUARD(job_deinit) struct job job = {.options = options, .names = names, .tally = tally};
    *tally = (struct pgo_gen_tally){0};
    PGO_TRY(open_binaries(&job));
    PGO_TRY(pgo_parallel_for(&options->parallel, NULL, 2, read_half, &job));

    PGO_OWNED(pgo_profile) *profile = pgo_profile_create(names);
    PGO_FOREACH (subject, job.subjects) {
        PGO_TRY(subject == job.subjects.at ? profile_subject(&job, subject, profile)
                                           : add_subject(&job, subject, profile));
        if (options->symbol_list)
            PGO_FOREACH (extent, subject->binary->extents)
                PGO_PUSH(profile->symbols, extent->function);
    }
    if (job.subjects.len > 1)
        pgo_profile_settle(profile);
    *ret = g_steal_pointer(&profile);
    return NULL;
}
