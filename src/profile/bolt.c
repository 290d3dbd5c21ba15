#include "profile/bolt.h"

#include "base/saturate.h"
#include "profile/sorted.h"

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
    profile->header.form = form;
    profile->index = g_hash_table_new(hash_function, same_function);
    pgo_bolt_profile_clear(profile);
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

void pgo_bolt_profile_clear(struct pgo_bolt_profile *profile) {
    profile->header = (struct pgo_bolt_header){.form = profile->header.form, .has_branches = true};
    g_hash_table_remove_all(profile->index);
    profile->functions.len = 0;
    pgo_arena_reset(&profile->arena);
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
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    if (a->to.is_symbol != b->to.is_symbol)
        return a->to.is_symbol ? -1 : 1;
    return a->to.name != b->to.name ? pgo_name_compare(a->to.name, b->to.name)
                                    : PGO_COMPARE(a->to.offset, b->to.offset);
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

static inline void add_branch(struct addition how, struct pgo_bolt_branch *sum,
                              const struct pgo_bolt_branch *term) {
    add_count(how, &sum->count, term->count);
    add_count(how, &sum->mispredicts, term->mispredicts);
}

static void add_sample(struct addition how, struct pgo_bolt_sample *sum, const struct pgo_bolt_sample *term) {
    add_count(how, &sum->count, term->count);
}

static void add_call(struct addition how, struct pgo_bolt_call *sum, const struct pgo_bolt_call *term) {
    *sum =
        (struct pgo_bolt_call){term->offset, term->callee_id,  term->entry,
                               sum->count,   sum->mispredicts, sum->probe.index ? sum->probe : term->probe};
    add_count(how, &sum->count, term->count);
    add_count(how, &sum->mispredicts, term->mispredicts);
}

static void add_edge(struct addition how, struct pgo_bolt_edge *sum, const struct pgo_bolt_edge *term) {
    sum->to = term->to;
    add_count(how, &sum->count, term->count);
    add_count(how, &sum->mispredicts, term->mispredicts);
}

/* Sums the edges to one block in the place of the first. */
static void unite_successors(struct pgo_bolt_block *block) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    uint32_t kept = 0;
    PGO_FOREACH (edge, block->successors) {
        struct pgo_bolt_edge *first = g_hash_table_lookup(firsts, GUINT_TO_POINTER(edge->to));
        if (first) {
            add_edge((struct addition){.weight = 1}, first, edge);
        } else {
            block->successors.at[kept] = *edge;
            g_hash_table_insert(firsts, GUINT_TO_POINTER(edge->to), &block->successors.at[kept++]);
        }
    }
    block->successors.len = kept;
}

/* Successors keep their order, which is mostly that of the term too. */
static void add_successors(struct addition how, struct pgo_bolt_block *sum,
                           const struct pgo_bolt_block *term) {
    uint32_t known = sum->successors.len;
    if (known == 0)
        PGO_RESERVE_IN(how.arena, sum->successors, term->successors.len);
    for (uint32_t i = 0; i < term->successors.len; i++) {
        bool is_in_place = i < known && sum->successors.at[i].to == term->successors.at[i].to;
        if (!is_in_place)
            PGO_PUSH_IN(how.arena, sum->successors, (struct pgo_bolt_edge){0});
        add_edge(how, &sum->successors.at[is_in_place ? i : sum->successors.len - 1],
                 &term->successors.at[i]);
    }
    if (known && sum->successors.len > known)
        unite_successors(sum);
}

static void add_block_header(struct addition how, struct pgo_bolt_block *sum,
                             const struct pgo_bolt_block *term) {
    sum->index = term->index;
    sum->instruction_count = sum->instruction_count ?: term->instruction_count;
    /* Only BOLT itself fills in this part of a hash, which covers the operands. */
    const uint64_t strict_bits = UINT64_C(0xffff) << 32;
    if (!sum->hash || (!(sum->hash & strict_bits) && term->hash & strict_bits))
        sum->hash = term->hash;
    sum->probes = sum->probes ?: pgo_bolt_string(how.arena, term->probes);
    add_count(how, &sum->executions, term->executions);
    add_count(how, &sum->events, term->events);
}

static void add_block(struct addition how, struct pgo_bolt_block *sum, const struct pgo_bolt_block *term) {
    add_block_header(how, sum, term);
    PGO_ADD_SORTED(how, sum->calls, term->calls, compare_calls, add_call);
    add_successors(how, sum, term);
}

static void add_function_header(struct addition how, struct pgo_bolt_function *sum,
                                const struct pgo_bolt_function *term) {
    add_count(how, &sum->executions, term->executions);
    add_count(how, &sum->external_entries, term->external_entries);
    sum->inline_tree = sum->inline_tree ?: pgo_bolt_string(how.arena, term->inline_tree);
}

void pgo_bolt_function_add(struct pgo_arena *arena, struct pgo_bolt_function *sum,
                           const struct pgo_bolt_function *term, uint64_t weight) {
    const struct addition how = {arena, weight};
    add_function_header(how, sum, term);
    PGO_ADD_SORTED(how, sum->blocks, term->blocks, compare_blocks, add_block);
}

void pgo_bolt_function_absorb(struct pgo_arena *arena, struct pgo_bolt_function *sum,
                              const struct pgo_bolt_function *term) {
    add_function_header((struct addition){arena, 1}, sum, term);
    PGO_APPEND_IN(arena, sum->blocks, term->blocks);
}

/* In time linear in `term` alone. */
static void absorb_block(struct addition how, struct pgo_bolt_block *sum, const struct pgo_bolt_block *term) {
    add_block_header(how, sum, term);
    PGO_APPEND_IN(how.arena, sum->calls, term->calls);
    PGO_APPEND_IN(how.arena, sum->successors, term->successors);
}

static void normalize_function(struct pgo_arena *arena, struct pgo_bolt_function *function) {
    const struct addition how = {arena, 1};
    PGO_NORMALIZE(how, function->branches, compare_branches, add_branch);
    PGO_NORMALIZE(how, function->accesses, compare_branches, add_branch);
    PGO_NORMALIZE(how, function->samples, compare_samples, add_sample);
    bool had_repeats = PGO_NORMALIZE(how, function->blocks, compare_blocks, absorb_block);
    PGO_FOREACH (block, function->blocks) {
        PGO_NORMALIZE(how, block->calls, compare_calls, add_call);
        if (had_repeats)
            unite_successors(block);
    }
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
        normalize_function(&profile->arena, *function);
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
