#include "profile/bolt_view.h"

#include "profile/algebra.h"

/* A location is where a record starts, and where it leads. Places in other functions are hashed, and have
 * this bit.
 */
static const uint32_t ELSEWHERE = 1U << 31;

GHashTable *pgo_bolt_names_by_id(const struct pgo_bolt_profile *profile) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (function, profile->functions)
        if ((*function)->id)
            g_hash_table_insert(names, GUINT_TO_POINTER((*function)->id), (void *)(*function)->name);
    return names;
}

static uint32_t elsewhere(const struct pgo_name *name, uint64_t offset) {
    return ELSEWHERE | (uint32_t)((name ? name->hash : 0) + offset);
}

static void add(struct pgo_profile *view, struct pgo_samples *samples, uint32_t from, uint32_t to,
                uint64_t count) {
    if (count)
        PGO_PUSH_IN(&view->arena, samples->lines, (struct pgo_line){{from, to}, count});
    pgo_accumulate(&samples->total, count);
}

static void add_function(struct pgo_profile *view, const struct pgo_bolt_function *function,
                         GHashTable *names) {
    struct pgo_samples *samples = pgo_profile_samples(view, function->name);
    samples->head = function->executions;
    PGO_FOREACH (branch, function->branches)
        add(view, samples, branch->from,
            pgo_bolt_branch_is_local(function, branch) ? branch->to.offset
                                                       : elsewhere(branch->to.name, branch->to.offset),
            branch->count);
    PGO_FOREACH (sample, function->samples)
        add(view, samples, sample->offset, 0, sample->count);
    PGO_FOREACH (block, function->blocks) {
        add(view, samples, block->index, ELSEWHERE, block->events);
        PGO_FOREACH (edge, block->successors)
            add(view, samples, block->index, edge->to, edge->count);
        PGO_FOREACH (call, block->calls)
            add(view, samples, block->index,
                elsewhere(g_hash_table_lookup(names, GUINT_TO_POINTER(call->callee_id)), call->offset + 1),
                call->count);
    }
}

static void add_unknown_code(struct pgo_profile *view, const struct pgo_bolt_function *code) {
    PGO_FOREACH (branch, code->branches)
        if (branch->to.is_symbol)
            add(view, pgo_profile_samples(view, branch->to.name), ELSEWHERE, branch->to.offset,
                branch->count);
}

struct pgo_profile *pgo_bolt_view(const struct pgo_bolt_profile *profile) {
    struct pgo_profile *view = pgo_profile_create(profile->names);
    g_autoptr(GHashTable) names = pgo_bolt_names_by_id(profile);
    PGO_FOREACH (function, profile->functions) {
        if ((*function)->is_symbol)
            add_function(view, *function, names);
        else
            add_unknown_code(view, *function);
    }
    pgo_profile_normalize(view);
    return view;
}
