/* Those releases inline callees first, and look a call up only under the function that they are working on.
 * So `f` gets its chain of inlinees `g` and `h` back only if `g` has a profile of its own that shows `h`; and
 * then it gets `h` wherever it gets `g`. Code that has no counts under its chain is taken for cold. */
#include "gen/gcc_inlining.h"

#include "profile/algebra.h"
#include "profile/density.h"

static struct pgo_samples *find_own(const struct pgo_profile *profile, const struct pgo_name *name) {
    struct pgo_function *function = pgo_profile_find(profile, (struct pgo_context){0}, name);
    return function ? &function->samples : NULL;
}

static void add_to_own(struct pgo_profile *profile, const struct pgo_samples *samples) {
    struct pgo_function *own = pgo_profile_function(profile, (struct pgo_context){0}, samples->name);
    pgo_samples_add(&profile->arena, &own->samples, samples, 1);
    PGO_FOREACH (inlinee, samples->inlinees)
        if ((*inlinee)->total)
            add_to_own(profile, *inlinee);
}

/* `share` is at most 1. */
static void add_share(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                      long double share) {
    PGO_FOREACH (line, term->lines)
        pgo_accumulate(&pgo_samples_line(arena, sum, line->location)->count, (uint64_t)(line->count * share));
    PGO_FOREACH (target, term->targets)
        if (target->count * share >= 1)
            pgo_accumulate(&pgo_samples_target(arena, sum, target->location, target->name)->count,
                           (uint64_t)(target->count * share));
    PGO_FOREACH (inlinee, term->inlinees)
        add_share(arena, pgo_samples_inlinee(arena, sum, (*inlinee)->call_site, (*inlinee)->name), *inlinee,
                  share);
}

/* Turns a call that GCC is going to inline into an inlinee, with its share of the callee's counts. */
static bool inline_call(struct pgo_profile *profile, const struct pgo_samples *root,
                        struct pgo_samples *caller, const struct pgo_target *call, unsigned depth) {
    const struct pgo_samples *own = find_own(profile, caller->name), *callee = find_own(profile, call->name);
    const struct pgo_samples *elsewhere =
        own ? pgo_samples_find_inlinee(own, call->location, call->name) : NULL;
    if (!elsewhere || !elsewhere->total || !callee || callee == root || !callee->head)
        return false;
    /* This bounds both the depth and the growth. */
    if (depth + pgo_samples_body(callee).records >= PGO_MAX_INLINE_DEPTH)
        return false;
    add_share(&profile->arena, pgo_samples_inlinee(&profile->arena, caller, call->location, call->name),
              callee, (long double)MIN(call->count, callee->head) / callee->head);
    return true;
}

static void inline_calls(struct pgo_profile *profile, const struct pgo_samples *root,
                         struct pgo_samples *samples, unsigned depth) {
    PGO_FOREACH (inlinee, samples->inlinees)
        inline_calls(profile, root, *inlinee, depth + 1);
    PGO_FILTER(call, samples->targets, !inline_call(profile, root, samples, call, depth));
}

void pgo_gcc_allow_for_inlining(struct pgo_profile *profile) {
    PGO_LOCAL(pgo_functions, functions);
    functions = pgo_profile_take_functions(profile);
    PGO_FOREACH (function, functions)
        add_to_own(profile, &(*function)->samples);
    PGO_FOREACH (function, profile->functions)
        inline_calls(profile, &(*function)->samples, &(*function)->samples, 0);
}
