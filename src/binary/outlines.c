#include "binary/outlines.h"

#include "binary/gcc_view.h"
#include "binary/marks.h"

/* To read more of the code than this on trial would cost more than it may save. */
static const double MAX_SHARE_ON_TRIAL = 0.3;

struct job {
    struct pgo_outlines *outlines;
    const struct pgo_binary_outline_options *options;
    struct pgo_binary *binary;
    struct pgo_gcc_view view;
    bool *is_chosen; /* for each extent */
};

static void job_deinit(struct job *job) {
    g_free(job->is_chosen);
    pgo_gcc_view_deinit(&job->view);
    pgo_binary_destroy(job->binary);
}

/* Choosing */

static void choose_named(const struct job *job, GHashTable *names) {
    for (uint32_t i = 0; i < job->binary->extents.len; i++)
        job->is_chosen[i] |=
            !names || g_hash_table_contains(names, pgo_extent_name(job->binary, &job->binary->extents.at[i]));
}

static void list_callees(const struct pgo_binary *binary, const struct pgo_extent *caller,
                         GHashTable *names) {
    for (uint64_t vaddr = caller->start; vaddr < caller->end;) {
        const struct pgo_decoded decoded = pgo_elf_decode(&binary->elf, vaddr);
        vaddr += decoded.size;
        const uint64_t target = vaddr + decoded.displacement;
        const struct pgo_extent *callee = decoded.is_direct ? pgo_binary_extent_at(binary, target) : NULL;
        if (callee && callee->start == target)
            g_hash_table_add(names, (void *)pgo_extent_name(binary, callee));
    }
}

static void choose_callees(const struct job *job) {
    g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < job->binary->extents.len; i++)
        if (job->is_chosen[i])
            list_callees(job->binary, &job->binary->extents.at[i], callees);
    choose_named(job, callees);
}

static bool is_worth_a_trial(const struct job *job) {
    double sizes[2] = {0};
    for (uint32_t i = 0; i < job->binary->extents.len; i++)
        sizes[job->is_chosen[i]] +=
            (double)(job->binary->extents.at[i].end - job->binary->extents.at[i].start);
    return sizes[true] <= MAX_SHARE_ON_TRIAL * (sizes[false] + sizes[true]);
}

/* Reading */

static struct pgo_error *add_chosen(const struct job *job, struct pgo_outlines *outlines) {
    const struct pgo_binary_outline_options *options = job->options;
    const enum pgo_detail detail = options->with_files ? PGO_DETAIL_FILES : PGO_DETAIL_LINES;
    PGO_OWNED(pgo_code) *code = NULL;
    PGO_TRY(pgo_code_read(job->binary, job->is_chosen, options->gcc ? PGO_DETAIL_SCOPES : detail,
                          &options->parallel, &code));
    if (options->gcc) {
        PGO_TRY(pgo_gcc_view_apply(&job->view, code, &options->parallel));
        pgo_gcc_view_qualify(job->binary, code, options->gcc->tags);
    }
    pgo_code_add_outlines(outlines, code, job->view.release, &options->parallel);
    return NULL;
}

static gboolean is_missing(void *name, G_GNUC_UNUSED void *same, void *outlines) {
    return !pgo_outlines_find(outlines, name);
}

/* Adds what is chosen only if that has all the wanted names. */
static struct pgo_error *try_chosen(const struct job *job, bool *sufficed) {
    struct pgo_outlines *outlines = job->outlines;
    /* GCC's view renames them. */
    const size_t size = job->binary->extents.len * sizeof *job->binary->extents.at;
    g_autofree struct pgo_extent *extents = g_memdup2(job->binary->extents.at, size);
    PGO_OWNED(pgo_outlines) *trial =
        pgo_outlines_create(outlines->names, outlines->probes, outlines->flow_sensitive);
    PGO_TRY(add_chosen(job, trial));
    memcpy(job->binary->extents.at, extents, size);
    *sufficed = !g_hash_table_find(job->options->wanted, is_missing, trial);
    if (*sufficed)
        pgo_outlines_absorb(outlines, trial);
    return NULL;
}

static struct pgo_error *add_wanted(const struct job *job) {
    choose_named(job, job->options->wanted);
    /* Which of several namesakes a profile for GCC means shows only once they are read. */
    if (!job->options->may_differ && !job->options->gcc)
        return add_chosen(job, job->outlines);
    if (is_worth_a_trial(job))
        choose_callees(job);
    bool sufficed = false;
    if (is_worth_a_trial(job))
        PGO_TRY(try_chosen(job, &sufficed));
    if (sufficed)
        return NULL;
    choose_named(job, NULL);
    return add_chosen(job, job->outlines);
}

static struct pgo_error *take_gcc_view(struct job *job, struct pgo_gcc_terms *terms) {
    PGO_TRY(pgo_binary_gcc_release(job->binary, NULL, &terms->release));
    if (!terms->release)
        return pgo_error_advise(
            pgo_error_create("%s: the profile is for GCC, but another compiler built this binary",
                             job->binary->elf.file.path),
            "name a binary that GCC built");
    return pgo_gcc_view_init(&job->view, job->binary, terms->release);
}

struct pgo_error *pgo_binary_add_outlines(struct pgo_outlines *outlines, const char *path,
                                          const struct pgo_binary_outline_options *options) {
    PGO_OWNED(pgo_finder) *finder = NULL;
    PGO_TRY(pgo_finder_create(options->debug_folders, &finder));
    PGO_GUARD(job_deinit) struct job job = {outlines, .options = options};
    PGO_TRY(pgo_binary_open(path, outlines->names, &job.binary));
    PGO_TRY(pgo_binary_find_debug_file(job.binary, finder));
    if (outlines->probes && !job.binary->has_probes)
        return pgo_error_advise(
            pgo_error_create("%s: the profile is of pseudo-probes, but this binary has none", path),
            "build it with -fpseudo-probe-for-profiling");
    job.binary->has_probes = outlines->probes;
    PGO_TRY(pgo_binary_find_functions(job.binary, &options->parallel));
    if (options->gcc)
        PGO_TRY(take_gcc_view(&job, options->gcc));
    job.is_chosen = g_new0(bool, job.binary->extents.len);
    return add_wanted(&job);
}
