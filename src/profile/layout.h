/* Moving samples between the three layouts of a profile: a function per calling context, callees nested in
 * their callers as inlinees, and every function on its own. Each leaves the profile settled. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* How often the function was entered, judged by its first line or, if that comes earlier, its first inlinees.
 * It is at least 1 if the function has samples. */
uint64_t pgo_samples_entry_estimate(const struct pgo_samples *samples);

/* The hash by which LLVM orders the callees of one context. */
static inline uint64_t pgo_context_rank(struct pgo_location call_site, const struct pgo_name *callee) {
    return pgo_name_guid(callee) + 33 * ((uint64_t)call_site.discriminator << 32 | call_site.line_offset);
}

/* Sums the contexts of each function; or, if there are none, turns each inlinee into a call and adds its
 * samples to the callee's own. */
void pgo_profile_flatten(struct pgo_profile *profile);

/* Makes each context an inlinee of its caller's context. Without one, it is added to the function's top-level
 * samples; with `duplicate_into_base` it always is. It fails, changing nothing, if the nesting would get too
 * deep. */
struct pgo_error *pgo_profile_nest(struct pgo_profile *profile, bool duplicate_into_base);

/* Keeps those bits of each discriminator, and sums the records that then have one location. A mask of 0 is
 * for a compiler that knows no discriminators: there a line gets the highest of its counts. */
void pgo_profile_mask_discriminators(struct pgo_profile *profile, uint32_t mask);

struct pgo_cold_contexts {
    uint64_t threshold; /* a context is cold if its total is below this */
    bool merge;         /* sum cold contexts that agree in their innermost frames */
    uint32_t frames;    /* how many those are, the function itself included: at least 1 */
    bool trim;          /* remove the contexts that are still cold then */
};

/* Does nothing to a profile without contexts. Adds what it removes to `trimmed`. */
void pgo_profile_shed_cold_contexts(struct pgo_profile *profile, struct pgo_cold_contexts how,
                                    struct pgo_tally *trimmed);
