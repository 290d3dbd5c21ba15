#include "merge/sum.h"

#include "format/reader.h"
#include "profile/algebra.h"
#include "profile/rename.h"
#include "profile/tags.h"

enum { CACHE_LINE = 64, FUNCTION_LOCKS = 1024 };

struct worker {
    struct pgo_arena growth; /* what this worker has added to the sum */
    char padding[CACHE_LINE];
};

/* What became of an input. */
struct outcome {
    struct pgo_error *error;
    const struct pgo_format *format;
    struct pgo_profile_traits traits;
    bool has_functions;
};

struct job {
    struct pgo_profile *profile;
    pgo_inputs inputs;
    bool skip_bad;
    struct outcome *outcomes;
    struct pgo_parallel within_input; /* the threads that are left when there are few inputs */
    struct worker *workers;
    struct pgo_arena *scratches; /* one for each worker */

    GMutex profile_lock; /* guards its list of functions, its symbols and `has_symbol` */
    GArray *has_symbol;  /* by the name's id */
    GMutex function_locks[FUNCTION_LOCKS];
};

/* The adding of one input. */
struct pass {
    struct job *job;
    struct worker *workers;
    struct pgo_term how;
    struct pgo_function **sums; /* one for each entry */
};

static void add_entry(void *context, size_t index, const struct pgo_samples *term, unsigned worker) {
    const struct pass *pass = context;
    GMutex *lock = &pass->job->function_locks[term->name->hash % FUNCTION_LOCKS];
    g_mutex_lock(lock);
    pgo_samples_add_ranked(&pass->workers[worker].growth, &pass->sums[index]->samples, term, pass->how);
    g_mutex_unlock(lock);
}

/* Adds the input's symbols to the profile, and finds or adds the function of each of its entries. */
static void enrol(struct job *job, const struct pgo_contents *contents, pgo_name_list symbols,
                  struct pgo_function **sums) {
    pgo_entries entries = contents->entries;
    g_mutex_lock(&job->profile_lock);
    if (contents->tags.len)
        pgo_tags_add(&job->profile->tags, contents->tags);
    for (uint32_t i = 0; i < entries.len; i++)
        sums[i] = pgo_profile_function(job->profile, entries.at[i].context, entries.at[i].name);
    if (symbols.len)
        g_array_set_size(job->has_symbol, pgo_names_count(job->profile->names));
    PGO_FOREACH (symbol, symbols) {
        bool *has_symbol = &g_array_index(job->has_symbol, bool, (*symbol)->id);
        if (!*has_symbol)
            PGO_PUSH(job->profile->symbols, *symbol);
        *has_symbol = true;
    }
    g_mutex_unlock(&job->profile_lock);
}

static struct pgo_error *add_input(struct job *job, size_t index, unsigned first_worker) {
    const struct pgo_input *input = &job->inputs.at[index];
    PGO_GUARD(pgo_file_deinit) struct pgo_file storage = {0};
    const struct pgo_file *file;
    PGO_TRY(pgo_input_open(input, &storage, &file));
    const struct pgo_format *format;
    PGO_TRY(pgo_format_of_file(file, &format));
    PGO_TRY(pgo_check_addable(file->path, format, PGO_FAMILY_SAMPLES));
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create_over(job->profile->names, file, &job->within_input, &reader));
    pgo_reader_qualify_names(reader);
    const struct pgo_contents *contents = pgo_reader_contents(reader);
    PGO_GUARD(pgo_name_list_deinit) pgo_name_list symbols = {0};
    PGO_TRY(pgo_reader_read_symbols(reader, &symbols));

    struct pgo_arena *scratches = job->scratches + first_worker;
    /* What has been added cannot be taken back. */
    if (job->skip_bad)
        PGO_TRY(pgo_reader_visit(reader, &job->within_input, scratches, NULL, NULL));
    g_autofree struct pgo_function **sums = g_new(struct pgo_function *, contents->entries.len);
    enrol(job, contents, symbols, sums);
    job->outcomes[index] =
        (struct outcome){NULL, contents->format, contents->traits, contents->entries.len > 0};
    struct pass pass = {
        job, job->workers + first_worker, {input->weight, .precedence = job->inputs.len - index}, sums};
    return pgo_reader_visit(reader, &job->within_input, scratches, add_entry, &pass);
}

static struct pgo_error *try_input(void *context, size_t index, unsigned worker) {
    struct job *job = context;
    struct pgo_error *error = add_input(job, index, worker * job->within_input.threads);
    if (!job->skip_bad || job->inputs.at[index].is_required)
        return error;
    job->outcomes[index].error = error;
    return NULL;
}

static void for_each_lock(struct job *job, void (*action)(GMutex *)) {
    action(&job->profile_lock);
    for (size_t i = 0; i < FUNCTION_LOCKS; i++)
        action(&job->function_locks[i]);
}

static struct pgo_error *add_inputs(struct job *job, const struct pgo_parallel *parallel) {
    unsigned worker_count = pgo_parallel_workers(parallel);
    job->within_input.threads = MAX(worker_count / job->inputs.len, 1);
    job->workers = g_new0(struct worker, worker_count);
    g_autofree struct pgo_arena *scratches = g_new0(struct pgo_arena, worker_count);
    job->scratches = scratches;
    job->has_symbol = g_array_new(FALSE, TRUE, sizeof(bool));
    for_each_lock(job, g_mutex_init);
    struct pgo_error *error = pgo_parallel_for(parallel, "merging", job->inputs.len, try_input, job);
    for_each_lock(job, g_mutex_clear);
    for (unsigned i = 0; i < worker_count; i++) {
        pgo_arena_deinit(&scratches[i]);
        pgo_arena_adopt(&job->profile->arena, &job->workers[i].growth);
    }
    g_array_unref(job->has_symbol);
    g_free(job->workers);
    return error;
}

/* In the order of the inputs, so that an error names the same two files in every run. */
static struct pgo_error *unite_traits(const struct job *job) {
    struct pgo_profile_traits *traits = &job->profile->traits;
    const char *first = NULL, *first_to_state_flags = NULL;
    for (size_t i = 0; i < job->inputs.len; i++) {
        const struct outcome *outcome = &job->outcomes[i];
        const char *path = job->inputs.at[i].path;
        if (outcome->error || !outcome->has_functions)
            continue;
        if (first)
            PGO_TRY(pgo_traits_check_comparable(*traits, first, outcome->traits, path));
        else
            *traits = outcome->traits;
        first = first ?: path;
        /* The other formats cannot say. */
        if (outcome->format == &pgo_format_llvm) {
            if (first_to_state_flags && traits->flow_sensitive != outcome->traits.flow_sensitive)
                return pgo_mismatch(
                    "has flow-sensitive discriminators", traits->flow_sensitive, first_to_state_flags, path,
                    "keep apart the profiles of builds with and without -enable-fs-discriminator");
            first_to_state_flags = first_to_state_flags ?: path;
            traits->flow_sensitive = outcome->traits.flow_sensitive;
        }
        traits->preinlined |= outcome->traits.preinlined;
        traits->afdo_version = MAX(traits->afdo_version, outcome->traits.afdo_version);
        traits->unknown_sections |= outcome->traits.unknown_sections;
        traits->partial |= outcome->traits.partial;
        traits->unique_suffixes |= outcome->traits.unique_suffixes;
    }
    return NULL;
}

/* In the order of the inputs. */
static void list_skipped(const struct job *job, pgo_skipped_inputs *skipped) {
    for (size_t i = 0; i < job->inputs.len; i++)
        if (job->outcomes[i].error)
            PGO_PUSH(*skipped, job->outcomes[i].error);
}

static const struct pgo_format *common_format(const struct job *job) {
    const struct pgo_format *common = NULL;
    for (const struct outcome *outcome = job->outcomes; outcome < job->outcomes + job->inputs.len;
         outcome++) {
        if (outcome->error)
            continue;
        if (common && (common == &pgo_format_gcc) != (outcome->format == &pgo_format_gcc))
            return NULL;
        common = !common || common == outcome->format ? outcome->format : &pgo_format_llvm;
    }
    return common;
}

struct pgo_error *pgo_sum(struct pgo_names *names, pgo_inputs inputs, const struct pgo_parallel *parallel,
                          pgo_skipped_inputs *skipped, const struct pgo_format **format,
                          struct pgo_profile **ret) {
    g_assert(inputs.len > 0);
    if (inputs.len == 1 && inputs.at->weight == 1) {
        PGO_GUARD(pgo_file_deinit) struct pgo_file storage = {0};
        const struct pgo_file *file;
        PGO_TRY(pgo_input_open(inputs.at, &storage, &file));
        return pgo_profile_read_file(names, file, parallel, format, ret);
    }

    PGO_OWNED(pgo_profile) *sum = pgo_profile_create(names);
    g_autofree struct outcome *outcomes = g_new0(struct outcome, inputs.len);
    struct job job = {.profile = sum, .inputs = inputs, .skip_bad = skipped, .outcomes = outcomes};
    struct pgo_error *error = add_inputs(&job, parallel);
    if (skipped)
        list_skipped(&job, skipped);
    PGO_TRY(error);
    if (skipped && skipped->len == inputs.len)
        return g_steal_pointer(&skipped->at[0]);
    PGO_TRY(unite_traits(&job));
    pgo_profile_shorten_names(sum);
    /* First, so that a checksum has all of its samples when it competes. */
    pgo_profile_recover_names(sum, sum);
    pgo_profile_settle(sum);
    *format = common_format(&job);
    *ret = g_steal_pointer(&sum);
    return NULL;
}
