/* A line profile only knows what the last build inlined, so all of that is inlined again in each block where
 * some of it is hot. Probes and contexts tell how often each call was made, and then the most frequent go
 * first.
 */
#include "weights/plan.h"

#include "weights/records.h"

enum { HOT_COST_LIMIT = 3000, COLD_COST_LIMIT = 45 };

/* Of one indirect call. After the first, each needs this share of all its calls. */
enum { MAX_PROMOTIONS = 3, MIN_PROMOTED_PERCENT = 25 };

/* In instructions. Contexts offer far more than was ever inlined. Other profiles are bounded by an earlier
 * build, unless calls that share a location multiply. */
enum { CONTEXT_GROWTH = 12, MIN_CONTEXT_SIZE = 100, MAX_CONTEXT_SIZE = 10000, MAX_GROWTH = 200000 };

/* A call that the profile has inlinees for. */
struct candidate {
    struct pgo_ir_expansion *caller;
    const struct pgo_ir_instruction *call;
    struct pgo_key key;
    uint64_t entries;
    uint32_t serial;
};

struct plan {
    struct pgo_planner *planner;
    struct pgo_annotation *job;
    struct pgo_ir_function *root;
    bool goes_by_entries;
    uint64_t hot_count, hot_total; /* the least */
    int64_t room;                  /* in instructions */
    GSequence *candidates;
    GHashTable *compatible;   /* the callees that have been found to suit the root */
    pgo_ir_value personality; /* of the root, or else of what has been inlined into it */
    uint32_t serial;
};

void pgo_planner_deinit(struct pgo_planner *planner) {
    pgo_arena_deinit(&planner->arena);
    g_free(planner->bulks);
}

static struct pgo_ir_bulk bulk_of(struct pgo_planner *planner, const struct pgo_ir_function *function) {
    planner->bulks = planner->bulks ?: g_new0(struct pgo_ir_bulk, planner->job->module.functions.len);
    struct pgo_ir_bulk *bulk = &planner->bulks[function->index];
    return *bulk = bulk->instructions ? *bulk : pgo_ir_measure(function->value);
}

/* Finding candidates */

static bool is_made_by(const struct pgo_ir_instruction *call, const struct pgo_samples *inlinee) {
    return inlinee->total && (call->kind == PGO_SITE_INDIRECT_CALL || call->callee->name == inlinee->name);
}

static int most_frequent_first(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const struct candidate *a = left, *b = right;
    return PGO_COMPARE(b->entries, a->entries) ?: PGO_COMPARE(a->serial, b->serial);
}

static void offer_block(struct plan *plan, struct pgo_ir_expansion *caller, struct pgo_records *records,
                        const struct pgo_ir_block *block) {
    PGO_LOCAL_VECTOR(struct candidate, found);
    bool is_hot = false;
    PGO_FOREACH (call, block->instructions) {
        if (call->kind < PGO_SITE_CALL)
            continue;
        struct candidate candidate = {caller, call, pgo_records_key(records, call), 0, plan->serial++};
        struct pgo_inlinee_span inlinees =
            candidate.key.samples ? pgo_key_inlinees(candidate.key) : (struct pgo_inlinee_span){0};
        PGO_FOREACH (inlinee, inlinees) {
            if (is_made_by(call, *inlinee)) {
                candidate.entries = MAX(candidate.entries, pgo_inlinee_entries(plan->job, *inlinee));
                is_hot |= (*inlinee)->total >= plan->hot_total;
            }
        }
        if (candidate.entries)
            PGO_PUSH(found, candidate);
    }
    if (is_hot || plan->goes_by_entries)
        PGO_FOREACH (candidate, found)
            g_sequence_insert_sorted(plan->candidates,
                                     pgo_arena_copy(&plan->planner->arena, candidate, sizeof *candidate),
                                     most_frequent_first, NULL);
}

static void offer_calls(struct plan *plan, struct pgo_ir_expansion *caller,
                        const struct pgo_samples *samples) {
    PGO_GUARD(pgo_records_deinit) struct pgo_records records = {.job = plan->job, .samples = samples};
    const struct pgo_ir_body *body = caller->function->body;
    for (uint32_t block = 0; samples->inlinees.len && block < body->cfg.block_count; block++)
        offer_block(plan, caller, &records, &body->blocks[block]);
}

/* Deciding */

static bool is_worthwhile(const struct plan *plan, const struct candidate *candidate,
                          const struct pgo_samples *inlinee, struct pgo_ir_bulk bulk) {
    if (bulk.is_always_inlined ||
        (plan->job->traits.preinlined && inlinee->attributes & PGO_SHOULD_BE_INLINED))
        return true;
    uint64_t entries =
        pgo_instruction_share(plan->job, candidate->call, pgo_inlinee_entries(plan->job, inlinee));
    return bulk.cost <
           (!plan->goes_by_entries || entries > plan->hot_count ? HOT_COST_LIMIT : COLD_COST_LIMIT);
}

static bool try_to_inline(struct plan *plan, const struct candidate *candidate,
                          const struct pgo_samples *inlinee) {
    struct pgo_annotation *job = plan->job;
    const struct pgo_ir_instruction *call = candidate->call;
    struct pgo_ir_function *callee =
        call->kind == PGO_SITE_CALL ? call->callee : pgo_annotation_definition(job, inlinee->name);
    if (!callee || !callee->body || !callee->has_debug_info || callee == plan->root)
        return false;
    struct pgo_ir_bulk bulk = bulk_of(plan->planner, callee);
    pgo_ir_value personality = pgo_ir_personality(callee->value);
    if (!bulk.is_inlinable || !is_worthwhile(plan, candidate, inlinee, bulk) ||
        (personality && plan->personality && personality != plan->personality) ||
        !pgo_ir_call_admits(call->value, callee->value) ||
        (!g_hash_table_contains(plan->compatible, callee) &&
         !pgo_ir_are_compatible(plan->root->value, callee->value)))
        return false;
    g_hash_table_add(plan->compatible, callee);
    plan->personality = plan->personality ?: personality;

    struct pgo_ir_expansion *expansion = PGO_ARENA_NEW(&plan->planner->arena, struct pgo_ir_expansion);
    *expansion = (struct pgo_ir_expansion){.function = callee, .call = call->value};
    PGO_PUSH_IN(&plan->planner->arena, candidate->caller->children, expansion);
    plan->room -= bulk.instructions;
    g_hash_table_add(job->inlined, (void *)inlinee);
    pgo_annotation_note(job, (struct pgo_step){PGO_STEP_INLINED, plan->root->name, .other = callee->name},
                        call->value, &inlinee->total, 1);
    offer_calls(plan, expansion, inlinee);
    return true;
}

struct ranked {
    const struct pgo_samples *inlinee;
    uint64_t entries;
};

static int most_entered_first(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    return PGO_COMPARE(b->entries, a->entries) ?: pgo_name_compare(a->inlinee->name, b->inlinee->name);
}

static void promote(struct plan *plan, const struct candidate *candidate) {
    PGO_LOCAL_VECTOR(struct ranked, targets);
    const struct pgo_line *line = plan->job->traits.contexts ? NULL : pgo_key_line(candidate->key);
    double calls = line ? (double)line->count : 0;
    struct pgo_inlinee_span inlinees = pgo_key_inlinees(candidate->key);
    PGO_FOREACH (inlinee, inlinees) {
        PGO_PUSH(targets, (struct ranked){*inlinee, pgo_inlinee_entries(plan->job, *inlinee)});
        calls += (double)targets.at[targets.len - 1].entries;
    }
    PGO_SORT(targets, most_entered_first);
    int promoted = 0;
    PGO_FOREACH (target, targets) {
        bool is_common = !promoted || 100 * (double)target->entries >= MIN_PROMOTED_PERCENT * calls;
        bool is_hot = plan->goes_by_entries ? is_common && target->entries >= plan->hot_count
                                            : target->inlinee->total >= plan->hot_total;
        if (g_hash_table_contains(plan->planner->present, target->inlinee))
            promoted++;
        else if (is_hot && promoted < MAX_PROMOTIONS)
            promoted += try_to_inline(plan, candidate, target->inlinee);
    }
}

static int64_t room_to_grow(struct pgo_planner *planner, const struct pgo_ir_function *function) {
    if (!planner->job->traits.contexts)
        return MAX_GROWTH;
    int64_t size = bulk_of(planner, function).instructions;
    return CLAMP(CONTEXT_GROWTH * size, MIN_CONTEXT_SIZE, MAX_CONTEXT_SIZE) - size;
}

struct pgo_ir_expansion *pgo_plan_inlining(struct pgo_planner *planner, struct pgo_ir_function *function,
                                           const struct pgo_samples *samples) {
    struct pgo_annotation *job = planner->job;
    /* A function without samples of its own only lies on the way of some contexts, and gets no weights. */
    if (!samples->inlinees.len || !samples->total)
        return NULL;
    g_autoptr(GSequence) candidates = g_sequence_new(NULL);
    g_autoptr(GHashTable) compatible = g_hash_table_new(NULL, NULL);
    struct plan plan = {
        .planner = planner,
        .job = job,
        .root = function,
        .goes_by_entries = job->traits.probes || job->traits.contexts || job->traits.preinlined,
        .hot_count = pgo_summary_hot(&job->summary),
        /* Code without samples is then cold, so all that has some must keep them. */
        .hot_total = pgo_annotation_trusts_symbols(job, function)
                         ? pgo_saturating_add(pgo_summary_cold(&job->summary), 1)
                         : pgo_summary_hot(&job->summary),
        .room = room_to_grow(planner, function),
        .candidates = candidates,
        .compatible = compatible,
        .personality = pgo_ir_personality(function->value),
    };
    struct pgo_ir_expansion *root = PGO_ARENA_NEW(&planner->arena, struct pgo_ir_expansion);
    root->function = function;
    offer_calls(&plan, root, samples);
    while (plan.room > 0 && !g_sequence_is_empty(candidates)) {
        GSequenceIter *first = g_sequence_get_begin_iter(candidates);
        const struct candidate *candidate = g_sequence_get(first);
        g_sequence_remove(first);
        if (candidate->call->kind == PGO_SITE_INDIRECT_CALL)
            promote(&plan, candidate);
        else
            try_to_inline(&plan, candidate,
                          pgo_samples_find_inlinee(candidate->key.samples, candidate->key.location,
                                                   candidate->call->callee->name));
    }
    return root->children.len ? root : NULL;
}
