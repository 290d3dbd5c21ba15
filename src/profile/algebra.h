/* Sums of samples. Counts saturate, and no result depends on the order of the terms.
 *
 * Samples with different checksums describe different code, so a sum keeps them apart, at every depth: the
 * first version stays in view and the others wait behind it, until pgo_samples_settle() picks one.
 * Where all checksums of a function agree, as in every line profile, there is nothing to settle. */
#pragma once

#include "profile/profile.h"

enum { PGO_RIVAL_SLOTS = 3 };

/* Steps through the samples that wait directly behind these. More may wait behind each. Private to this
 * folder. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `rival` is the name of a variable. */
#define FOREACH_RIVAL(rival, samples)                                   \
    for (struct pgo_samples **rival = (samples)->rivals;                \
         rival && rival < (samples)->rivals + PGO_RIVAL_SLOTS; rival++) \
        if (*rival)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes `ret` a deep copy, with every count times `weight`. */
void pgo_samples_copy(struct pgo_arena *arena, const struct pgo_samples *samples, uint64_t weight,
                      struct pgo_samples *ret);

/* Adds a copy of `term`, times `weight`, in time linear in both. `sum` keeps its name and call site; if it is
 * still blank, it takes the checksum of `term`. Attributes are united. */
void pgo_samples_add(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                     uint64_t weight);

/* How a term enters a sum whose attributes, as in llvm-profdata, are those of the first term that has the
 * function. Giving earlier terms a higher precedence, above 0, lets them arrive in any order. */
struct pgo_term {
    uint64_t weight;
    uint32_t precedence;
};

/* Any number of terms take n log n together. `sum` is fit only for more of them until it is settled. */
void pgo_samples_add_ranked(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term,
                            struct pgo_term how);

/* Like pgo_samples_add(), in time linear in `term` alone, for sums of many terms. It takes over the inlinees
 * of `term`, and leaves `sum` in need of pgo_samples_normalize(). */
void pgo_samples_absorb(struct pgo_arena *arena, struct pgo_samples *sum, const struct pgo_samples *term);

/* Restores the order of samples.h, at every depth, after records were appended or their keys rewritten:
 * sorts, sums equal keys and gives each target a line. It takes n log n, and n if all is in order. */
void pgo_samples_normalize(struct pgo_arena *arena, struct pgo_samples *samples);

/* The same, when each inlinee is already in order within itself. */
void pgo_samples_normalize_top(struct pgo_arena *arena, struct pgo_samples *samples);

/* Keeps the version with the largest total, or on a tie the largest checksum, at every depth, and appends the
 * others to `conflicts`. A checksum of 0 is no version: those samples join the winner. */
void pgo_samples_settle(struct pgo_arena *arena, struct pgo_samples *samples, pgo_conflicts *conflicts);

/* Settles every function, into the profile's own list of conflicts. */
void pgo_profile_settle(struct pgo_profile *profile);

/* Puts `function`, which must live as long as `profile`, into it; or absorbs it into one of the same context
 * and name, after which the profile needs normalising. Returns the one that the profile holds. */
struct pgo_function *pgo_profile_absorb(struct pgo_profile *profile, struct pgo_function *function);

/* Normalises the top of every function, and settles it. */
void pgo_profile_normalize(struct pgo_profile *profile);

/* Absorbs an array of settled functions, and leaves the profile in order, at the cost of only those that
 * repeat. */
void pgo_profile_take_in(struct pgo_profile *profile, struct pgo_function *functions, size_t count);

/* Moves a list of conflicts into the profile's own. */
void pgo_profile_take_conflicts(struct pgo_profile *profile, pgo_conflicts *conflicts);
