#include "profile/bolt.h"

#include "base/saturate.h"

static guint hash_function(const void *function) {
    return (guint)((const struct pgo_bolt_function *)function)->name->hash;
}

static gboolean same_function(const void *left, const void *right) {
    const struct pgo_bolt_function *a = left, *b = right;
    return a->name == b->name && a->is_symbol == b->is_symbol;
}

struct pgo_bolt_profile *pgo_bolt_profile_create(struct pgo_names *names, enum pgo_bolt_form form) {
    struct pgo_bolt_profile *profile = g_new0(struct pgo_bolt_profile, 1);
    profile->names = names;
    profile->header = (struct pgo_bolt_header){.form = form, .has_branches = true};
    profile->index = g_hash_table_new(hash_function, same_function);
    return profile;
}

void pgo_bolt_profile_destroy(struct pgo_bolt_profile *profile) {
    if (!profile)
        return;
    g_hash_table_destroy(profile->index);
    PGO_FREE(profile->functions);
    pgo_arena_deinit(&profile->arena);
    g_free(profile);
}

struct pgo_bolt_function *pgo_bolt_profile_find(const struct pgo_bolt_profile *profile,
                                                const struct pgo_name *name, bool is_symbol) {
    struct pgo_bolt_function key;
    key.name = name;
    key.is_symbol = is_symbol;
    return g_hash_table_lookup(profile->index, &key);
}

struct pgo_bolt_function *pgo_bolt_profile_function(struct pgo_bolt_profile *profile,
                                                    const struct pgo_name *name, bool is_symbol) {
    struct pgo_bolt_function *function = pgo_bolt_profile_find(profile, name, is_symbol);
    if (function)
        return function;
    function = PGO_ARENA_NEW(&profile->arena, struct pgo_bolt_function);
    function->name = name;
    function->is_symbol = is_symbol;
    g_hash_table_add(profile->index, function);
    PGO_PUSH(profile->functions, function);
    return function;
}

int pgo_bolt_branch_compare(const struct pgo_bolt_branch *a, const struct pgo_bolt_branch *b) {
    return PGO_COMPARE(a->from, b->from)
               ?: PGO_COMPARE(b->to.is_symbol, a->to.is_symbol)
                      ?: pgo_name_compare(a->to.name, b->to.name) ?: PGO_COMPARE(a->to.offset, b->to.offset);
}

static int compare_branches(const void *a, const void *b) {
    return pgo_bolt_branch_compare(a, b);
}

static int compare_samples(const void *left, const void *right) {
    const struct pgo_bolt_sample *a = left, *b = right;
    return PGO_COMPARE(a->offset, b->offset);
}

static int compare_calls(const void *left, const void *right) {
    const struct pgo_bolt_call *a = left, *b = right;
    return PGO_COMPARE(a->offset, b->offset)
               ?: PGO_COMPARE(a->callee_id, b->callee_id) ?: PGO_COMPARE(a->entry, b->entry);
}

static int compare_blocks(const void *left, const void *right) {
    const struct pgo_bolt_block *a = left, *b = right;
    return PGO_COMPARE(a->index, b->index);
}

static int compare_functions(const void *left, const void *right) {
    const struct pgo_bolt_function *a = *(struct pgo_bolt_function *const *)left;
    const struct pgo_bolt_function *b = *(struct pgo_bolt_function *const *)right;
    return PGO_COMPARE(a->id, b->id)
               ?: PGO_COMPARE(b->is_symbol, a->is_symbol) ?: pgo_name_compare(a->name, b->name);
}

/* Sorts, and runs the statements on each item, `repeat`, that equals an earlier one, `kept`. */
#define SORT_AND_FOLD(vector, compare, ...)           \
    do {                                              \
        PGO_SORT(vector, compare);                    \
        __auto_type kept = (vector).at;               \
        for (uint32_t i = 1; i < (vector).len; i++) { \
            __auto_type repeat = &(vector).at[i];     \
            if (compare(kept, repeat) == 0) {         \
                __VA_ARGS__;                          \
            } else {                                  \
                *++kept = *repeat;                    \
            }                                         \
        }                                             \
        if ((vector).len)                             \
            (vector).len = kept - (vector).at + 1;    \
    } while (0)

#define ADD_COUNTS(sum, term) \
    (pgo_accumulate(&(sum)->count, (term)->count), pgo_accumulate(&(sum)->mispredicts, (term)->mispredicts))

static void normalize_branches(pgo_bolt_branches *branches) {
    SORT_AND_FOLD(*branches, compare_branches, ADD_COUNTS(kept, repeat));
}

static void normalize_function(struct pgo_bolt_function *function) {
    normalize_branches(&function->branches);
    normalize_branches(&function->accesses);
    SORT_AND_FOLD(function->samples, compare_samples, pgo_accumulate(&kept->count, repeat->count));
    PGO_SORT(function->blocks, compare_blocks);
    PGO_FOREACH (block, function->blocks)
        SORT_AND_FOLD(block->calls, compare_calls, ADD_COUNTS(kept, repeat));
}

static void count_executions(struct pgo_bolt_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        (*function)->executions = 0;
    for (uint32_t i = 0; i < profile->functions.len; i++) {
        const struct pgo_bolt_function *function = profile->functions.at[i];
        PGO_FOREACH (branch, function->branches) {
            if (!branch->to.is_symbol || (branch->to.offset && pgo_bolt_branch_is_local(function, branch)))
                continue;
            struct pgo_bolt_function *target = pgo_bolt_profile_function(profile, branch->to.name, true);
            if (branch->to.offset == 0)
                pgo_accumulate(&target->executions, branch->count);
        }
    }
}

void pgo_bolt_profile_normalize(struct pgo_bolt_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        normalize_function(*function);
    if (profile->header.form == PGO_BOLT_FDATA)
        count_executions(profile);
    PGO_SORT(profile->functions, compare_functions);
}

uint64_t pgo_bolt_function_samples(const struct pgo_bolt_function *function) {
    uint64_t sum = 0;
    PGO_FOREACH (branch, function->branches)
        if (function->is_symbol && pgo_bolt_branch_is_local(function, branch))
            pgo_accumulate(&sum, branch->count);
    PGO_FOREACH (sample, function->samples)
        pgo_accumulate(&sum, sample->count);
    PGO_FOREACH (block, function->blocks) {
        pgo_accumulate(&sum, block->events);
        PGO_FOREACH (edge, block->successors)
            pgo_accumulate(&sum, edge->count);
    }
    return sum;
}

static bool has_counts(const struct pgo_bolt_function *function) {
    uint64_t any = function->executions | pgo_bolt_function_samples(function);
    PGO_FOREACH (branch, function->branches)
        any |= branch->count;
    PGO_FOREACH (access, function->accesses)
        any |= access->count;
    PGO_FOREACH (block, function->blocks) {
        any |= block->executions;
        PGO_FOREACH (call, block->calls)
            any |= call->count;
    }
    return any;
}

bool pgo_bolt_profile_has_counts(const struct pgo_bolt_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        if (has_counts(*function))
            return true;
    return false;
}
