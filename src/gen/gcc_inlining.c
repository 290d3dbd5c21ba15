#include "gen/gcc_inlining.h"

#include "profile/algebra.h"

static struct pgo_samples *own_samples(struct pgo_profile *profile, const struct pgo_name *name) {
    return &pgo_profile_function(profile, (struct pgo_context){0}, name)->samples;
}

static void add_to_own(struct pgo_profile *profile, const struct pgo_samples *samples) {
    pgo_samples_add(&profile->arena, own_samples(profile, samples->name), samples, 1);
    PGO_FOREACH (inlinee, samples->inlinees)
        if ((*inlinee)->total)
            add_to_own(profile, *inlinee);
}

void pgo_gcc_allow_for_inlining(struct pgo_profile *profile) {
    PGO_LOCAL(pgo_functions, functions);
    functions = pgo_profile_take_functions(profile);
    PGO_FOREACH (function, functions)
        add_to_own(profile, &(*function)->samples);
}
