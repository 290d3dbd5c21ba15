/* Callers are planned before their callees, so that a callee's plan counts the samples that they leave to it.
 * In a cycle of calls some arrive later. They still count, since nothing is weighed until all is planned.
 *
 * LLVM loses those, and the samples of an inlinee whose call it cannot find. So does the mode without
 * inlining, whose purpose is to be compared with LLVM's. */
#include "profile/algebra.h"
#include "weights/order.h"
#include "weights/plan.h"
#include "weights/records.h"

struct replay {
    struct pgo_annotation *job;
    bool loses_like_llvm;
    GHashTable *present;                      /* see the planner */
    GHashTable *called;                       /* if so: the inlinees whose calls have been found */
    GHashTable *planned;                      /* the samples of functions */
    PGO_VECTOR(struct pgo_samples) leftovers; /* copies of inlinees that stay calls */
};

static void add_all_values(GHashTable *set, GHashTable *table) {
    GHashTableIter values;
    g_hash_table_iter_init(&values, table);
    for (void *value; g_hash_table_iter_next(&values, NULL, &value);)
        if (value)
            g_hash_table_add(set, value);
}

/* Finds the inlinees that were inlined before the module came here, and those that have calls. */
static void survey(struct replay *replay, const struct pgo_ir_body *body, const struct pgo_samples *samples) {
    PGO_GUARD(pgo_records_deinit) struct pgo_records records = {.job = replay->job, .samples = samples};
    for (uint32_t block = 0; samples->inlinees.len && block < body->cfg.block_count; block++) {
        PGO_FOREACH (instruction, body->blocks[block].instructions) {
            bool is_call = replay->loses_like_llvm && instruction->kind == PGO_SITE_CALL;
            struct pgo_key key = is_call || instruction->location.inlined_at
                                     ? pgo_records_key(&records, instruction)
                                     : (struct pgo_key){0};
            if (is_call && key.samples)
                g_hash_table_add(replay->called, pgo_samples_find_inlinee(key.samples, key.location,
                                                                          instruction->callee->name));
        }
    }
    if (records.copies) {
        add_all_values(replay->job->inlined, records.copies);
        add_all_values(replay->present, records.copies);
    }
}

/* A copy that never ran would only make lines known as cold that are unknown. */
static bool is_passed_on(const struct pgo_annotation *job, const struct pgo_samples *inlinee) {
    return (inlinee->total || (job->traits.contexts && inlinee->inlinees.len)) &&
           !(inlinee->attributes & PGO_DUPLICATED_INTO_BASE) && pgo_annotation_definition(job, inlinee->name);
}

/* Collects the inlinees of `added`, which is a part of `planned`, that the plan leaves out. */
static void collect_leftovers(struct replay *replay, const struct pgo_samples *planned,
                              const struct pgo_samples *added) {
    struct pgo_annotation *job = replay->job;
    PGO_FOREACH (each, added->inlinees) {
        const struct pgo_samples *inlinee = *each,
                                 *whole =
                                     pgo_samples_find_inlinee(planned, inlinee->call_site, inlinee->name);
        if (g_hash_table_contains(job->inlined, whole)) {
            collect_leftovers(replay, whole, inlinee);
        } else if (replay->loses_like_llvm && !g_hash_table_contains(replay->called, inlinee)) {
            job->report->lost_inlinees += is_passed_on(job, inlinee);
        } else if (is_passed_on(job, inlinee)) {
            struct pgo_samples copy;
            pgo_samples_copy(&job->profile->arena, inlinee, 1, &copy);
            copy.head = pgo_inlinee_entries(job, inlinee);
            PGO_PUSH(replay->leftovers, copy);
        }
    }
}

static void hand_out_leftovers(struct replay *replay, const struct pgo_samples *latest) {
    struct pgo_profile *profile = replay->job->profile;
    while (replay->leftovers.len) {
        struct pgo_samples leftover = replay->leftovers.at[--replay->leftovers.len];
        struct pgo_samples *own = pgo_profile_samples(profile, leftover.name);
        bool is_late = g_hash_table_contains(replay->planned, own);
        if (is_late && own != latest && replay->loses_like_llvm) {
            replay->job->report->lost_inlinees++;
            continue;
        }
        pgo_samples_add(&profile->arena, own, &leftover, 1);
        if (is_late)
            collect_leftovers(replay, own, &leftover);
    }
}

struct pgo_error *pgo_annotation_replay(struct pgo_annotation *job) {
    job->inlined = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) planned = g_hash_table_new(NULL, NULL), called = g_hash_table_new(NULL, NULL),
                          present = g_hash_table_new(NULL, NULL);
    struct replay replay = {job, job->options->no_inlining && !job->traits.contexts, present, called,
                            .planned = planned};
    PGO_GUARD(pgo_planner_deinit) struct pgo_planner planner = {.job = job, .present = present};
    PGO_LOCAL(pgo_ir_expansions, roots);
    pgo_ir_functions order = pgo_order_callers_first(job);
    PGO_FOREACH (function, order) {
        struct pgo_samples *samples = pgo_profile_samples(job->profile, (*function)->name);
        if ((*function)->body) {
            survey(&replay, (*function)->body, samples);
            struct pgo_ir_expansion *root =
                job->options->no_inlining ? NULL : pgo_plan_inlining(&planner, *function, samples);
            if (root)
                PGO_PUSH(roots, root);
        }
        g_hash_table_add(planned, samples);
        collect_leftovers(&replay, samples, samples);
        hand_out_leftovers(&replay, samples);
    }
    PGO_FREE(order);
    PGO_FREE(replay.leftovers);
    return pgo_ir_inline(&job->module, roots);
}
