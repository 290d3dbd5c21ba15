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

const char *pgo_bolt_string(struct pgo_arena *arena, const char *text) {
    return text && *text ? pgo_arena_copy(arena, text, strlen(text) + 1) : NULL;
}

/* The orders of records, which leave out their counts. */

static inline int compare_branches(const void *left, const void *right) {
    const struct pgo_bolt_branch *a = left, *b = right;
    int order = PGO_COMPARE(a->from, b->from) ?: PGO_COMPARE(b->to.is_symbol, a->to.is_symbol);
    if (order == 0 && a->to.name != b->to.name)
        order = pgo_name_compare(a->to.name, b->to.name);
    return order ?: PGO_COMPARE(a->to.offset, b->to.offset);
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

/* Sums */

struct addition {
    struct pgo_arena *arena;
    uint64_t weight;
};

static void add_count(struct addition how, uint64_t *sum, uint64_t term) {
    pgo_accumulate(sum, pgo_saturating_multiply(term, how.weight));
}

static void add_branch(struct addition how, struct pgo_bolt_branch *sum, const struct pgo_bolt_branch *term) {
    *sum = (struct pgo_bolt_branch){term->from, term->to, sum->count, sum->mispredicts};
    add_count(how, &sum->count, term->count);
    add_count(how, &sum->mispredicts, term->mispredicts);
}

static void add_sample(struct addition how, struct pgo_bolt_sample *sum, const struct pgo_bolt_sample *term) {
    sum->offset = term->offset;
    add_count(how, &sum->count, term->count);
}

static void add_call(struct addition how, struct pgo_bolt_call *sum, const struct pgo_bolt_call *term) {
    *sum =
        (struct pgo_bolt_call){term->offset, term->callee_id,  term->entry,
                               sum->count,   sum->mispredicts, sum->probe.index ? sum->probe : term->probe};
    add_count(how, &sum->count, term->count);
    add_count(how, &sum->mispredicts, term->mispredicts);
}

/* Adds one sorted vector to another, in linear time unless it brings new keys. `add` sets the key too. */
#define ADD_SORTED(how, sum, term, compare, add)                                  \
    do {                                                                          \
        uint32_t known = (sum).len, at = 0;                                       \
        PGO_FOREACH (item, term) {                                                \
            int order = 1;                                                        \
            while (at < known && (order = compare(&(sum).at[at], item)) < 0)      \
                at++;                                                             \
            if (order) {                                                          \
                PGO_RESERVE_IN((how).arena, sum, MAX((sum).len + 1, (term).len)); \
                memset(&(sum).at[(sum).len++], 0, sizeof *item);                  \
            }                                                                     \
            add(how, &(sum).at[order ? (sum).len - 1 : at], item);                \
        }                                                                         \
        if (known && (sum).len > known)                                           \
            PGO_SORT(sum, compare);                                               \
    } while (0)

/* Successors keep their order, which is mostly that of the term too: `guess` is where to look first. */
static struct pgo_bolt_edge *edge_to(struct pgo_arena *arena, struct pgo_bolt_block *block, uint32_t to,
                                     uint32_t guess) {
    if (guess < block->successors.len && block->successors.at[guess].to == to)
        return &block->successors.at[guess];
    PGO_FOREACH (edge, block->successors)
        if (edge->to == to)
            return edge;
    PGO_PUSH_IN(arena, block->successors, (struct pgo_bolt_edge){.to = to});
    return &block->successors.at[block->successors.len - 1];
}

static void add_block(struct addition how, struct pgo_bolt_block *sum, const struct pgo_bolt_block *term) {
    sum->index = term->index;
    sum->instruction_count = sum->instruction_count ?: term->instruction_count;
    /* Only BOLT itself fills in this part of a hash, which covers the operands. */
    const uint64_t strict_bits = UINT64_C(0xffff) << 32;
    if (!sum->hash || (!(sum->hash & strict_bits) && term->hash & strict_bits))
        sum->hash = term->hash;
    sum->probes = sum->probes ?: pgo_bolt_string(how.arena, term->probes);
    add_count(how, &sum->executions, term->executions);
    add_count(how, &sum->events, term->events);
    ADD_SORTED(how, sum->calls, term->calls, compare_calls, add_call);
    if (sum->successors.len == 0) {
        sum->successors.at = pgo_arena_alloc(how.arena, term->successors.len * sizeof *term->successors.at);
        sum->successors.len = sum->successors.capacity = term->successors.len;
        for (uint32_t i = 0; i < term->successors.len; i++)
            sum->successors.at[i] = (struct pgo_bolt_edge){.to = term->successors.at[i].to};
    }
    for (uint32_t i = 0; i < term->successors.len; i++) {
        const struct pgo_bolt_edge *edge = &term->successors.at[i];
        struct pgo_bolt_edge *same = edge_to(how.arena, sum, edge->to, i);
        add_count(how, &same->count, edge->count);
        add_count(how, &same->mispredicts, edge->mispredicts);
    }
}

void pgo_bolt_function_add(struct pgo_arena *arena, struct pgo_bolt_function *sum,
                           const struct pgo_bolt_function *term, uint64_t weight) {
    const struct addition how = {arena, weight};
    add_count(how, &sum->executions, term->executions);
    add_count(how, &sum->external_entries, term->external_entries);
    sum->inline_tree = sum->inline_tree ?: pgo_bolt_string(arena, term->inline_tree);
    ADD_SORTED(how, sum->branches, term->branches, compare_branches, add_branch);
    ADD_SORTED(how, sum->accesses, term->accesses, compare_branches, add_branch);
    ADD_SORTED(how, sum->samples, term->samples, compare_samples, add_sample);
    ADD_SORTED(how, sum->blocks, term->blocks, compare_blocks, add_block);
}

/* Sorts a vector that is not yet in order, and sums the items with equal keys. */
#define NORMALIZE(arena, vector, compare, add)                                                 \
    do {                                                                                       \
        uint32_t kept = 1;                                                                     \
        while (kept < (vector).len && compare(&(vector).at[kept - 1], &(vector).at[kept]) < 0) \
            kept++;                                                                            \
        if (kept >= (vector).len)                                                              \
            break;                                                                             \
        PGO_SORT(vector, compare);                                                             \
        kept = 0;                                                                              \
        PGO_FOREACH (item, vector) {                                                           \
            if (kept && compare(&(vector).at[kept - 1], item) == 0)                            \
                add((struct addition){arena, 1}, &(vector).at[kept - 1], item);                \
            else                                                                               \
                (vector).at[kept++] = *item;                                                   \
        }                                                                                      \
        (vector).len = kept;                                                                   \
    } while (0)

void pgo_bolt_function_normalize(struct pgo_arena *arena, struct pgo_bolt_function *function) {
    NORMALIZE(arena, function->branches, compare_branches, add_branch);
    NORMALIZE(arena, function->accesses, compare_branches, add_branch);
    NORMALIZE(arena, function->samples, compare_samples, add_sample);
    PGO_FOREACH (block, function->blocks)
        NORMALIZE(arena, block->calls, compare_calls, add_call);
    NORMALIZE(arena, function->blocks, compare_blocks, add_block);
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
        pgo_bolt_function_normalize(&profile->arena, *function);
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

uint64_t pgo_bolt_function_max_count(const struct pgo_bolt_function *function) {
    uint64_t max = function->executions;
    PGO_FOREACH (branch, function->branches)
        max = MAX(max, branch->count);
    PGO_FOREACH (access, function->accesses)
        max = MAX(max, access->count);
    PGO_FOREACH (sample, function->samples)
        max = MAX(max, sample->count);
    PGO_FOREACH (block, function->blocks) {
        max = MAX(max, block->executions);
        max = MAX(max, block->events);
        PGO_FOREACH (call, block->calls)
            max = MAX(max, call->count);
        PGO_FOREACH (edge, block->successors)
            max = MAX(max, edge->count);
    }
    return max;
}

bool pgo_bolt_profile_has_counts(const struct pgo_bolt_profile *profile) {
    PGO_FOREACH (function, profile->functions)
        if (pgo_bolt_function_max_count(*function))
            return true;
    return false;
}
