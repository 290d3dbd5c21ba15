#include "profile/layout.h"

#include "base/sort.h"
#include "profile/algebra.h"

static uint64_t minus_or_zero(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

uint64_t pgo_samples_entry_estimate(const struct pgo_samples *samples) {
    const struct pgo_samples *first = samples->inlinees.len ? samples->inlinees.at[0] : NULL;
    uint64_t count = 0;
    if (samples->lines.len &&
        (!first || pgo_location_compare(samples->lines.at->location, first->call_site) < 0)) {
        count = samples->lines.at->count;
    } else if (first) {
        /* An indirect call may have been promoted to several inlined ones. */
        PGO_FOREACH (inlinee, samples->inlinees) {
            if (pgo_location_compare((*inlinee)->call_site, first->call_site) != 0)
                break;
            pgo_accumulate(&count, pgo_samples_entry_estimate(*inlinee));
        }
    }
    return count ?: samples->total > 0;
}

/* Flattening */

static void flatten_samples(struct pgo_profile *profile, struct pgo_samples *samples) {
    struct pgo_arena *arena = &profile->arena;
    PGO_FOREACH (slot, samples->inlinees) {
        struct pgo_samples *inlinee = *slot;
        uint64_t calls = pgo_samples_entry_estimate(inlinee);
        PGO_PUSH_IN(arena, samples->lines, (struct pgo_line){inlinee->call_site, calls});
        PGO_PUSH_IN(arena, samples->targets, (struct pgo_target){inlinee->call_site, inlinee->name, calls});
        samples->total = pgo_saturating_add(minus_or_zero(samples->total, inlinee->total), calls);
        if (!(inlinee->attributes & PGO_DUPLICATED_INTO_BASE))
            flatten_samples(profile, inlinee);
    }
    samples->inlinees.len = 0;
    pgo_samples_absorb(arena, pgo_profile_samples(profile, samples->name), samples);
}

/* Puts the function back with only the innermost `callers` of its context. Its attributes spoke of the whole.
 */
static void shorten_context(struct pgo_profile *profile, struct pgo_function *function, uint32_t callers) {
    if (function->context.len > callers)
        function->context =
            (struct pgo_context){function->context.at + function->context.len - callers, callers};
    function->samples.attributes = 0;
    pgo_profile_absorb(profile, function);
}

void pgo_profile_flatten(struct pgo_profile *profile) {
    pgo_functions functions = pgo_profile_take_functions(profile);
    PGO_FOREACH (function, functions) {
        if (profile->traits.contexts)
            shorten_context(profile, *function, 0);
        else
            flatten_samples(profile, &(*function)->samples);
    }
    PGO_FREE(functions);
    pgo_profile_normalize(profile);
    if (!profile->traits.contexts)
        PGO_FOREACH (function, profile->functions)
            (*function)->samples.head = pgo_samples_entry_estimate(&(*function)->samples);
    profile->traits.contexts = false;
}

/* Nesting */

static uint32_t inline_depth(const struct pgo_samples *samples) {
    uint32_t deepest = 0;
    PGO_FOREACH (inlinee, samples->inlinees) {
        uint32_t depth = 1 + inline_depth(*inlinee);
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

static struct pgo_function *find_caller(const struct pgo_profile *profile, struct pgo_context context) {
    if (context.len == 0)
        return NULL;
    return pgo_profile_find(profile, (struct pgo_context){context.at, context.len - 1},
                            context.at[context.len - 1].caller);
}

struct call {
    struct pgo_function *caller, *callee;
};

typedef PGO_VECTOR(struct call) call_list;

static struct pgo_location site_of(const struct call *call) {
    return call->callee->context.at[call->callee->context.len - 1].call_site;
}

static int as_inlinees(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return pgo_call_compare(site_of(a), a->callee->samples.name, site_of(b), b->callee->samples.name);
}

/* Takes from the caller's lines and targets the calls that `inlinees`, in order, now stand for. */
static void remove_inlined_calls(struct pgo_samples *caller, struct pgo_samples *const *inlinees,
                                 uint32_t count) {
    struct pgo_samples *const *inlinee = inlinees, *const *end = inlinees + count;
    uint32_t next_target = 0, kept_targets = 0, kept_lines = 0;
    PGO_FOREACH (line, caller->lines) {
        while (inlinee < end && pgo_location_compare((*inlinee)->call_site, line->location) < 0)
            inlinee++;
        bool is_call_site = inlinee < end && pgo_location_compare((*inlinee)->call_site, line->location) == 0;
        bool has_other_calls = false;
        uint32_t first_target = kept_targets;
        for (; next_target < caller->targets.len; next_target++) {
            struct pgo_target target = caller->targets.at[next_target];
            if (pgo_location_compare(target.location, line->location) != 0)
                break;
            int order = 1;
            while (inlinee < end && (order = pgo_call_compare((*inlinee)->call_site, (*inlinee)->name,
                                                              target.location, target.name)) < 0)
                inlinee++;
            if (order == 0) {
                caller->total = minus_or_zero(caller->total, MIN(target.count, line->count));
                line->count = minus_or_zero(line->count, target.count);
            } else {
                has_other_calls |= target.count > 0;
                caller->targets.at[kept_targets++] = target;
            }
        }
        if (is_call_site && line->count == 0 && !has_other_calls)
            kept_targets = first_target;
        else
            caller->lines.at[kept_lines++] = *line;
    }
    caller->lines.len = kept_lines;
    caller->targets.len = kept_targets;
}

/* The calls have one caller. An inlinee shares the records of its context, which are final, unless both are
 * needed and it may yet be summed with an inlinee that the caller already has. */
static void inline_callees(struct pgo_arena *arena, call_list calls, bool duplicate_into_base) {
    struct pgo_samples *caller = &calls.at->caller->samples;
    uint32_t first = caller->inlinees.len;
    PGO_SORT(calls, as_inlinees);
    PGO_RESERVE_IN(arena, caller->inlinees, (size_t)first + calls.len);
    PGO_FOREACH (call, calls) {
        struct pgo_samples *inlinee = pgo_arena_copy(arena, &call->callee->samples, sizeof *inlinee);
        if (duplicate_into_base && first)
            pgo_samples_copy(arena, &call->callee->samples, 1, inlinee);
        inlinee->attributes |= duplicate_into_base ? PGO_DUPLICATED_INTO_BASE : 0;
        inlinee->call_site = site_of(call);
        inlinee->head = 0;
        pgo_accumulate(&caller->total, inlinee->total);
        PGO_PUSH_IN(arena, caller->inlinees, inlinee);
    }
    remove_inlined_calls(caller, caller->inlinees.at + first, calls.len);
    pgo_samples_normalize_top(arena, caller);
}

static uint64_t llvm_frame_hash(const struct pgo_function *function, uint32_t depth) {
    struct pgo_context context = function->context;
    struct pgo_location site = depth ? context.at[depth - 1].call_site : (struct pgo_location){0};
    return pgo_context_rank(site, depth < context.len ? context.at[depth].caller : function->samples.name);
}

/* The order in which LLVM sums contexts into a base profile, which decides whose attributes that gets:
 * callees before callers, and siblings by a hash. */
static int llvm_promotion_order(const void *left, const void *right) {
    const struct pgo_function *a = *(struct pgo_function *const *)left,
                              *b = *(struct pgo_function *const *)right;
    for (uint32_t depth = 0; depth <= MIN(a->context.len, b->context.len); depth++) {
        uint64_t x = llvm_frame_hash(a, depth), y = llvm_frame_hash(b, depth);
        if (x != y)
            return PGO_COMPARE(x, y);
    }
    return PGO_COMPARE(b->context.len, a->context.len) ?: pgo_function_compare(a, b);
}

/* Adds each to its function without callers. Only the order among the contexts of one function matters. */
static void promote(struct pgo_profile *profile, pgo_functions contexts) {
    PGO_SORT_BY_KEY(context, contexts, (*context)->samples.name->hash >> 32);
    for (uint32_t first = 0, end; first < contexts.len; first = end) {
        const uint64_t key = contexts.at[first]->samples.name->hash >> 32;
        for (end = first + 1; end < contexts.len && contexts.at[end]->samples.name->hash >> 32 == key;)
            end++;
        qsort(contexts.at + first, end - first, sizeof *contexts.at, llvm_promotion_order);
    }
    for (uint32_t i = 0; i < contexts.len; i++) {
        const struct pgo_samples *term = &contexts.at[i]->samples;
        pgo_samples_add_ranked(&profile->arena, pgo_profile_samples(profile, term->name), term,
                               (struct pgo_term){.weight = 1, .precedence = contexts.len - i});
    }
}

struct pgo_error *pgo_profile_nest(struct pgo_profile *profile, bool duplicate_into_base) {
    if (!profile->traits.contexts)
        return NULL;
    PGO_FOREACH (function, profile->functions)
        if ((*function)->context.len + inline_depth(&(*function)->samples) > PGO_MAX_INLINE_DEPTH)
            return pgo_error_advise(pgo_error_create("a context of %s would nest more than %d deep",
                                                     (*function)->samples.name->text, PGO_MAX_INLINE_DEPTH),
                                    "keep the contexts flat");

    PGO_LOCAL(call_list, calls);
    PGO_LOCAL(pgo_functions, promoted);
    PGO_FOREACH (function, profile->functions) {
        struct pgo_function *caller = find_caller(profile, (*function)->context);
        if (caller)
            PGO_PUSH(calls, (struct call){caller, *function});
        if (!caller || duplicate_into_base)
            PGO_PUSH(promoted, *function);
    }
    /* The deepest first. The addresses only bring the calls of one caller together. */
    PGO_SORT_BY_KEY(call, calls, (uintptr_t)call->caller);
    PGO_SORT_BY_KEY(call, calls, PGO_MAX_INLINE_DEPTH - call->callee->context.len);
    for (uint32_t first = 0, end; first < calls.len; first = end) {
        for (end = first + 1; end < calls.len && calls.at[end].caller == calls.at[first].caller;)
            end++;
        inline_callees(&profile->arena, (call_list){calls.at + first, .len = end - first},
                       duplicate_into_base);
    }

    g_free(pgo_profile_take_functions(profile).at);
    profile->traits.contexts = false;
    promote(profile, promoted);
    pgo_profile_settle(profile);
    return NULL;
}

/* Discriminators */

static void keep_highest_of_each_line(struct pgo_samples *samples) {
    uint32_t kept = 0;
    PGO_FOREACH (line, samples->lines) {
        struct pgo_line *last = kept ? &samples->lines.at[kept - 1] : NULL;
        if (last && last->location.line_offset == line->location.line_offset)
            last->count = MAX(last->count, line->count);
        else
            samples->lines.at[kept++] = *line;
    }
    samples->lines.len = kept;
}

static void mask_discriminators(struct pgo_arena *arena, struct pgo_samples *samples, uint32_t mask) {
    if (mask == 0)
        keep_highest_of_each_line(samples);
    PGO_FOREACH (line, samples->lines)
        line->location.discriminator &= mask;
    PGO_FOREACH (target, samples->targets)
        target->location.discriminator &= mask;
    PGO_FOREACH (vtable, samples->vtables)
        vtable->location.discriminator &= mask;
    PGO_FOREACH (inlinee, samples->inlinees) {
        (*inlinee)->call_site.discriminator &= mask;
        mask_discriminators(arena, *inlinee, mask);
    }
    pgo_samples_normalize_top(arena, samples);
}

void pgo_profile_mask_discriminators(struct pgo_profile *profile, uint32_t mask) {
    PGO_FOREACH (function, profile->functions)
        mask_discriminators(&profile->arena, &(*function)->samples, mask);
    pgo_profile_settle(profile);
}

/* Cold contexts */

struct trimming {
    uint64_t threshold;
    struct pgo_tally *trimmed;
};

static bool is_not_cold(struct pgo_function *function, void *context) {
    struct trimming *trimming = context;
    if (function->samples.total >= trimming->threshold)
        return true;
    pgo_tally_add(trimming->trimmed, function->samples.total);
    return false;
}

void pgo_profile_shed_cold_contexts(struct pgo_profile *profile, struct pgo_cold_contexts how,
                                    struct pgo_tally *trimmed) {
    if (!profile->traits.contexts)
        return;
    if (how.merge) {
        pgo_functions functions = pgo_profile_take_functions(profile);
        PGO_LOCAL_VECTOR(struct pgo_function *, cold);
        PGO_FOREACH (function, functions) {
            if ((*function)->samples.total < how.threshold)
                PGO_PUSH(cold, *function);
            else
                pgo_profile_insert(profile, *function);
        }
        PGO_FREE(functions);
        PGO_FOREACH (function, cold)
            shorten_context(profile, *function, how.frames - 1);
        pgo_profile_normalize(profile);
    }
    if (how.trim)
        pgo_profile_filter(profile, is_not_cold, &(struct trimming){how.threshold, trimmed});
}
