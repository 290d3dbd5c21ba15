#include "refresh/bolt/refresh.h"

#include "binary/machine/convert.h"
#include "format/bolt.h"
#include "profile/overlap.h"
#include "refresh/bolt/lenders.h"
#include "refresh/bolt/pairing.h"
#include "refresh/bolt/records.h"

/* Each round reaches one call deeper into the functions that no longer are inlined, or are new. */
enum { MAX_ROUNDS = 4 };

/* A routine that is entered this many times as often as before, beyond what chance explains, was mostly
 * inlined. */
enum { OUTLINED_FACTOR = 3, OUTLINED_MARGIN = 20 };

typedef PGO_VECTOR(struct pgo_routine *) routine_list;

struct job {
    const struct pgo_bolt_profile *profile;
    const struct pgo_refresh_options *options;
    uint64_t misfits;
    struct pgo_build old, new;
    struct pgo_lines *lines;
    struct pgo_precedents *precedents;
    struct pgo_carrier carrier;
    void (*carry)(const struct pgo_carrier *, struct pgo_routine *);
    routine_list batch;
};

static void job_deinit(struct job *job) {
    PGO_FREE(job->batch);
    pgo_precedents_destroy(job->precedents);
    pgo_lines_destroy(job->lines);
    pgo_build_deinit(&job->old);
    pgo_build_deinit(&job->new);
}

/* Reading */

/* Each half has much work for only one thread, so they run side by side. */
static struct pgo_error *read_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct job *job = context;
    const struct pgo_evidence *evidence = &job->options->evidence;
    if (half == 0) {
        PGO_TRY(pgo_build_init(&job->old, evidence->old_binary, job->profile->names));
        return pgo_build_load(&job->old, job->profile, &job->options->match.parallel, &job->misfits);
    }
    PGO_TRY(pgo_build_init(&job->new, evidence->targets[0], job->profile->names));
    return pgo_lines_create(&job->old, &job->new, job->options, &job->lines);
}

static struct pgo_error *read_builds(struct job *job) {
    PGO_TRY(pgo_parallel_for(&job->options->match.parallel, NULL, 2, read_half, job));
    PGO_TRY(pgo_routines_pair_by_name(&job->old, &job->new, &job->options->match.parallel));
    /* Sources are checked against all the code that ran. */
    if (job->lines && !job->options->evidence.old_source)
        pgo_mark_aloof(&job->old, &job->new);
    bool has_counts = false;
    if (job->lines)
        PGO_TRY(pgo_lines_count(job->lines, &has_counts));
    if (!has_counts)
        g_clear_pointer(&job->lines, pgo_lines_destroy);
    return NULL;
}

/* Carrying */

static struct pgo_error *prepare_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct job *job = context;
    if (half == 0)
        pgo_routines_pair_by_code(&job->old, &job->new, job->lines, &job->options->match);
    else
        job->precedents = pgo_precedents_create(&job->old);
    return NULL;
}

static struct pgo_error *carry_one(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    job->carry(&job->carrier, job->batch.at[index]);
    return NULL;
}

static int largest_first(const void *left, const void *right) {
    const struct pgo_routine *a = *(struct pgo_routine *const *)left,
                             *b = *(struct pgo_routine *const *)right;
    return PGO_COMPARE(b->function->size, a->function->size) ?: PGO_COMPARE(a, b);
}

static bool has_heritage(const struct pgo_routine *routine) {
    return routine->partner && routine->partner->traffic;
}

static bool is_outlined(const struct pgo_routine *routine) {
    if (!routine->traffic)
        return routine->entries;
    return (routine->is_unchanged || routine->origins) &&
           routine->entries / OUTLINED_FACTOR >
               pgo_saturating_add(routine->traffic->blocks[0], OUTLINED_MARGIN);
}

/* Returns whether any routine passed the test. */
static bool carry_all(struct job *job, bool test(const struct pgo_routine *),
                      void carry(const struct pgo_carrier *, struct pgo_routine *),
                      const struct pgo_parallel *parallel) {
    job->batch.len = 0;
    job->carry = carry;
    PGO_FOREACH (routine, job->new.routines)
        if (pgo_routine_body(routine) && test(routine))
            PGO_PUSH(job->batch, routine);
    PGO_SORT(job->batch, largest_first);
    pgo_parallel_for(parallel, "matching blocks", job->batch.len, carry_one, job);
    pgo_build_count_entries(&job->new);
    return job->batch.len;
}

static void carry_counts(struct job *job, const struct pgo_parallel *parallel) {
    carry_all(job, has_heritage, pgo_carry_from_partner, parallel);
    for (int round = 0; round < MAX_ROUNDS && carry_all(job, is_outlined, pgo_carry_from_callers, parallel);)
        round++;
    PGO_FOREACH (routine, job->new.routines) {
        const struct pgo_routine *old = routine->partner;
        /* If all its callers have been lost, they are at least unknown. */
        if (old)
            routine->other_entries = pgo_saturating_add(
                old->other_entries, routine->entries || !routine->traffic ? 0 : old->entries);
    }
}

/* Accounts */

static bool is_inferred(const struct pgo_routine *routine, uint32_t block) {
    return !routine->is_unchanged && (!routine->origins || routine->origins[block] == PGO_NO_BLOCK);
}

/* Returns the places in the source whose counts went to blocks without an origin. */
static GHashTable *account_for_new(const struct job *job, struct pgo_bolt_refreshed *ret) {
    GHashTable *places = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (routine, job->new.routines) {
        if (!routine->traffic)
            continue;
        const struct pgo_machine_body *body = routine->function->body;
        for (uint32_t block = 0; block < body->blocks.len; block++) {
            uint64_t samples = pgo_routine_block_samples(routine, block, job->carrier.has_branches);
            pgo_accumulate(&ret->samples, samples);
            if (!is_inferred(routine, block) || !routine->traffic->blocks[block])
                continue;
            pgo_accumulate(&ret->inferred_samples, samples);
            for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++)
                if (routine->sources[i].place)
                    g_hash_table_add(places, GUINT_TO_POINTER(routine->sources[i].place));
        }
    }
    return places;
}

static struct pgo_account account_for_old(const struct job *job, const struct pgo_routine *routine,
                                          GHashTable *places) {
    const struct pgo_machine_body *body = routine->function->body;
    const struct pgo_routine *new = routine->partner;
    bool is_unchanged = new && new->is_unchanged;
    g_autofree bool *is_continued = g_new0(bool, body->blocks.len);
    for (uint32_t block = 0; new && new->origins && block < new->function->body->blocks.len; block++)
        if (new->origins[block] != PGO_NO_BLOCK)
            is_continued[new->origins[block]] = true;
    enum pgo_fate kept = is_unchanged ? PGO_FATE_UNCHANGED : PGO_FATE_MOVED;
    if (routine->is_renamed)
        kept = PGO_FATE_RENAMED;
    struct pgo_account account = {0};
    for (uint32_t block = 0; block < body->blocks.len; block++) {
        bool is_kept = is_unchanged || is_continued[block];
        for (uint32_t i = body->blocks.at[block].first; !is_kept && i < body->blocks.at[block].end; i++)
            is_kept = g_hash_table_contains(places, GUINT_TO_POINTER(routine->sources[i].place));
        pgo_accumulate(&account.samples[is_kept ? kept : PGO_FATE_LOST],
                       pgo_routine_block_samples(routine, block, job->carrier.has_branches));
    }
    return account;
}

static void account(const struct job *job, const struct pgo_bolt_profile *profile,
                    struct pgo_bolt_refreshed *ret) {
    g_autoptr(GHashTable) places = account_for_new(job, ret);
    PGO_FOREACH (routine, job->old.routines)
        if (routine->traffic)
            PGO_PUSH(ret->fates.functions,
                     (struct pgo_function_outcome){
                         routine->function->fdata_name,
                         (routine->is_renamed ? routine->partner : routine)->function->fdata_name,
                         routine->partner ? PGO_FUNCTION_FOUND : PGO_FUNCTION_DELETED,
                         account_for_old(job, routine, places)});
    PGO_FOREACH (function, profile->functions) {
        const struct pgo_name *name = (*function)->name;
        const struct pgo_routine *routine = pgo_routine_named(&job->old, name);
        const struct pgo_account lost = {.samples[PGO_FATE_LOST] = pgo_bolt_function_samples(*function)};
        if ((!routine || !routine->traffic) && pgo_account_total(&lost))
            PGO_PUSH(ret->fates.functions,
                     (struct pgo_function_outcome){
                         name, name, routine && routine->partner ? PGO_FUNCTION_FOUND : PGO_FUNCTION_DELETED,
                         lost});
    }
    pgo_refreshed_sort(&ret->fates);
    PGO_FOREACH (outcome, ret->fates.functions)
        for (int fate = 0; fate < PGO_FATES; fate++)
            pgo_accumulate(&ret->fates.account.samples[fate], outcome->account.samples[fate]);
}

struct pgo_error *pgo_bolt_refresh(const struct pgo_bolt_profile *profile, enum pgo_bolt_form form,
                                   const struct pgo_refresh_options *options,
                                   struct pgo_bolt_refreshed *ret) {
    *ret = (struct pgo_bolt_refreshed){0};
    struct pgo_refresh_options settled = *options;
    PGO_TRY(pgo_evidence_settle_for_bolt(&settled.evidence));
    settled.match.parallel = pgo_evidence_parallel(&settled.evidence, settled.match.parallel);
    const struct pgo_parallel *parallel = &settled.match.parallel;
    PGO_FOREACH (function, profile->functions)
        ret->accesses += (*function)->accesses.len;
    PGO_GUARD(job_deinit) struct job job = {.profile = profile, .options = &settled};
    PGO_TRY(read_builds(&job));
    ret->misfits = job.misfits;
    PGO_TRY(pgo_routines_pair_by_source(&job.old, &job.new, job.lines, &settled.match));
    pgo_parallel_for(parallel, NULL, 2, prepare_half, &job);
    job.carrier = (struct pgo_carrier){&job.old, &job.new, job.precedents, profile->header.has_branches};
    carry_counts(&job, parallel);
    ret->used_lines = job.lines;
    account(&job, profile, ret);

    PGO_OWNED(pgo_bolt_profile) *fdata = pgo_build_records(&job.new, &profile->header);
    if (form == PGO_BOLT_YAML)
        return pgo_bolt_to_yaml(&(struct pgo_conversion){.program = job.new.program, .parallel = *parallel},
                                fdata, &ret->profile);
    ret->profile = g_steal_pointer(&fdata);
    return NULL;
}

void pgo_bolt_refreshed_deinit(struct pgo_bolt_refreshed *refreshed) {
    pgo_bolt_profile_destroy(refreshed->profile);
    pgo_refreshed_deinit(&refreshed->fates);
}

struct pgo_error *pgo_bolt_refreshed_write(const struct pgo_bolt_refreshed *refreshed, const char *input,
                                           const char *output) {
    const struct pgo_account *fates = &refreshed->fates.account;
    double lost = pgo_share(fates->samples[PGO_FATE_LOST], pgo_account_total(fates));
    if (lost > PGO_MAX_SHARE_LOST)
        return pgo_error_advise(
            pgo_error_create("%s: only %.1f%% of its samples have a place in the new binary", input,
                             100 * (1 - lost)),
            PGO_OTHER_PROGRAM_REMEDY);
    return pgo_bolt_write(refreshed->profile, output);
}
