#include "merge/bolt_sum.h"

#include "format/bolt.h"
#include "format/bolt_tally.h"

enum difference { OTHER_BUILD, OTHER_EVENT, OTHER_PROBES, DIFFERENCES };

struct job {
    struct pgo_bolt_profile *sum;
    GPtrArray *warnings;
    struct pgo_names *names;
    bool skips_bad;
    const char *first_path;
    bool has_warned[DIFFERENCES];
    GHashTable *listed_ids; /* of the sum's functions */
    uint32_t last_id;       /* no function or call of the sum has a higher one */
    struct pgo_bolt_tally
        *tallies; /* one for each worker: all records of fdata, whose terms are only headers */
};

/* Headers */

/* Whether both are known, and not the same. */
static bool differ(const char *a, const char *b) {
    return a && b && strcmp(a, b) != 0;
}

/* perf2bolt puts a colon after each event. */
static bool events_differ(const char *a, const char *b) {
    if (!differ(a, b))
        return false;
    size_t len = strlen(a) - g_str_has_suffix(a, ":");
    return len != strlen(b) - g_str_has_suffix(b, ":") || memcmp(a, b, len) != 0;
}

static void warn(struct job *job, enum difference difference, const char *path) {
    static const char *const words[DIFFERENCES][2] = {
        [OTHER_BUILD] = {"is of another build than",
                         "`pgokit check --against` says how the sum fits a binary"},
        [OTHER_EVENT] = {"sampled another event than", "their counts were added as they are"},
        [OTHER_PROBES] = {"describes other pseudo-probes than",
                          "its counts were added, and its probes left out"},
    };
    if (!job->has_warned[difference])
        g_ptr_array_add(job->warnings, g_strdup_printf("%s %s %s: %s", path, words[difference][0],
                                                       job->first_path, words[difference][1]));
    job->has_warned[difference] = true;
}

static struct pgo_error *check_header(const struct job *job, const struct pgo_bolt_header *term,
                                      const char *path) {
    const struct pgo_bolt_header *sum = &job->sum->header;
    PGO_TRY(pgo_bolt_check_comparable(sum, job->first_path, term, path));
    if (sum->is_translated != term->is_translated)
        return pgo_mismatch("comes from a binary that BOLT had rewritten", sum->is_translated,
                            job->first_path, path,
                            "keep apart the files with and without the line `boltedcollection`");
    if (sum->uses_std_hash != term->uses_std_hash)
        return pgo_mismatch("has the hashes of an older BOLT", sum->uses_std_hash, job->first_path, path,
                            PGO_BOLT_CONVERSION_REMEDY);
    return NULL;
}

static void add_header(struct job *job, const struct pgo_bolt_header *term, const char *path) {
    struct pgo_arena *arena = &job->sum->arena;
    struct pgo_bolt_header *sum = &job->sum->header;
    if (differ(sum->build_id, term->build_id))
        warn(job, OTHER_BUILD, path);
    if (events_differ(sum->events, term->events))
        warn(job, OTHER_EVENT, path);
    sum->has_memory_events |= term->has_memory_events;
    sum->binary_name = sum->binary_name ?: pgo_bolt_string(arena, term->binary_name);
    sum->build_id = sum->build_id ?: pgo_bolt_string(arena, term->build_id);
    sum->events = sum->events ?: pgo_bolt_string(arena, term->events);
    sum->probe_table = sum->probe_table ?: pgo_bolt_string(arena, term->probe_table);
    sum->skipped_key = sum->skipped_key ?: pgo_bolt_string(arena, term->skipped_key);
}

/* What is noted of probes refers to the file's own table. */
static void forget_probes(struct pgo_bolt_profile *term) {
    PGO_FOREACH (function, term->functions) {
        (*function)->inline_tree = NULL;
        PGO_FOREACH (block, (*function)->blocks) {
            block->probes = NULL;
            PGO_FOREACH (call, block->calls)
                call->probe = (struct pgo_bolt_call_probe){0};
        }
    }
}

/* YAML's functions */

static struct pgo_error *check_code(const struct job *job, const struct pgo_bolt_profile *term,
                                    const char *path) {
    PGO_FOREACH (function, term->functions) {
        const struct pgo_bolt_function *known = pgo_bolt_profile_find(job->sum, (*function)->name, true);
        if (known && (known->hash != (*function)->hash || known->block_count != (*function)->block_count))
            return pgo_error_advise(
                pgo_error_create(
                    "%s: %s has another %s than in an earlier input: they are of different builds", path,
                    known->name->text, known->hash != (*function)->hash ? "hash" : "number of blocks"),
                "first carry the profiles to one build with `pgokit refresh`");
    }
    return NULL;
}

static void note_ids(struct job *job, const struct pgo_bolt_function *function) {
    g_hash_table_add(job->listed_ids, GUINT_TO_POINTER(function->id));
    job->last_id = MAX(job->last_id, function->id);
    PGO_FOREACH (block, function->blocks)
        PGO_FOREACH (call, block->calls)
            job->last_id = MAX(job->last_id, call->callee_id);
}

static bool numbers_alike(const struct job *job, const struct pgo_bolt_profile *term) {
    PGO_FOREACH (function, term->functions) {
        const struct pgo_bolt_function *known = pgo_bolt_profile_find(job->sum, (*function)->name, true);
        if (known ? known->id != (*function)->id
                  : g_hash_table_contains(job->listed_ids, GUINT_TO_POINTER((*function)->id)))
            return false;
    }
    return !differ(job->sum->header.build_id, term->header.build_id);
}

/* Gives the term's functions the sum's ids, or unused ones. A callee that the term does not list becomes
 * unknown. */
static void renumber(struct job *job, struct pgo_bolt_profile *term) {
    g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (function, term->functions) {
        const struct pgo_bolt_function *known = pgo_bolt_profile_find(job->sum, (*function)->name, true);
        uint32_t id = known ? known->id : ++job->last_id;
        if ((*function)->id)
            g_hash_table_insert(new_ids, GUINT_TO_POINTER((*function)->id), GUINT_TO_POINTER(id));
        (*function)->id = id;
    }
    PGO_FOREACH (function, term->functions)
        PGO_FOREACH (block, (*function)->blocks)
            PGO_FOREACH (call, block->calls)
                call->callee_id =
                    GPOINTER_TO_UINT(g_hash_table_lookup(new_ids, GUINT_TO_POINTER(call->callee_id)));
    pgo_bolt_profile_normalize(term);
}

/* The fold */

static struct pgo_error *read_term(void *context, const struct pgo_opened_input *input, void **ret) {
    const struct job *job = context;
    if (input->format == &pgo_format_bolt_yaml) {
        struct pgo_bolt_profile *term = NULL;
        PGO_TRY(pgo_bolt_read(job->names, input->file, &term));
        *ret = term;
        return NULL;
    }
    *ret = pgo_bolt_profile_create(job->names, PGO_BOLT_FDATA);
    /* A copy, because the workers' tallies share a cache line. */
    struct pgo_bolt_tally tally = job->tallies[input->worker];
    /* What has been added cannot be taken back. */
    struct pgo_error *error = job->skips_bad ? pgo_bolt_tally_read(&tally, input->file, 0, *ret) : NULL;
    error = error ?: pgo_bolt_tally_read(&tally, input->file, input->weight, *ret);
    job->tallies[input->worker] = tally;
    return error;
}

static void destroy_term(void *term) {
    pgo_bolt_profile_destroy(term);
}

static void add_functions(struct job *job, const struct pgo_bolt_profile *term, uint64_t weight) {
    struct pgo_bolt_profile *sum = job->sum;
    PGO_FOREACH (item, term->functions) {
        const struct pgo_bolt_function *function = *item;
        struct pgo_bolt_function *same = pgo_bolt_profile_function(sum, function->name, function->is_symbol);
        same->id = function->id;
        same->hash = function->hash;
        same->block_count = function->block_count;
        pgo_bolt_function_add(&sum->arena, same, function, weight);
        note_ids(job, function);
    }
}

/* The first input becomes the sum, which saves a copy. Its weight is then that of adding it to itself. */
static void start_with(struct job *job, const struct pgo_input *input, struct pgo_bolt_profile *term) {
    job->sum = term;
    job->first_path = input->path;
    add_functions(job, term, input->weight - 1);
}

static struct pgo_error *add_term(void *context, const struct pgo_input *input, void **item) {
    struct job *job = context;
    struct pgo_bolt_profile *term = *item, *sum = job->sum;
    if (!sum) {
        start_with(job, input, g_steal_pointer(item));
        return NULL;
    }
    PGO_TRY(check_header(job, &term->header, input->path));
    PGO_TRY(check_code(job, term, input->path));
    if (!numbers_alike(job, term))
        renumber(job, term);
    if (differ(sum->header.probe_table, term->header.probe_table)) {
        warn(job, OTHER_PROBES, input->path);
        forget_probes(term);
    }
    add_header(job, &term->header, input->path);
    add_functions(job, term, input->weight);
    return NULL;
}

struct pgo_error *pgo_bolt_sum(struct pgo_names *names, pgo_inputs inputs,
                               const struct pgo_parallel *parallel, pgo_skipped_inputs *skipped,
                               GPtrArray *warnings, struct pgo_bolt_profile **ret) {
    g_autoptr(GHashTable) listed_ids = g_hash_table_new(NULL, NULL);
    unsigned workers = pgo_parallel_workers(parallel);
    g_autofree struct pgo_bolt_tally *tallies = g_new0(struct pgo_bolt_tally, workers);
    struct job job = {.names = names,
                      .warnings = warnings,
                      .listed_ids = listed_ids,
                      .skips_bad = skipped,
                      .tallies = tallies};
    const struct pgo_fold fold = {PGO_FAMILY_BOLT, read_term, add_term, destroy_term, &job};
    struct pgo_error *error = pgo_inputs_fold(inputs, &fold, parallel, skipped);
    PGO_OWNED(pgo_bolt_profile) *sum = job.sum;
    for (unsigned i = 1; i < workers; i++) {
        pgo_bolt_tally_add(tallies, &tallies[i]);
        pgo_bolt_tally_deinit(&tallies[i]);
    }
    PGO_GUARD(pgo_bolt_tally_deinit) struct pgo_bolt_tally all = tallies[0];
    PGO_TRY(error);
    pgo_bolt_tally_fill(&all, sum);
    pgo_bolt_profile_normalize(sum);
    *ret = g_steal_pointer(&sum);
    return NULL;
}
