/* A profile as one tree of stacks: calling contexts and inlining alike are frames, and the calls that one
 * frame makes to one function are merged. A flame graph draws this tree, and folded stacks list it. */
#pragma once

#include "profile/overlap.h"

struct pgo_stack {
    const struct pgo_name *name; /* of the innermost frame */
    struct pgo_stack *caller;
    struct pgo_stack *first_callee, *next_sibling; /* by name */
    uint64_t self[PGO_SIDES];                      /* the sum of the counts of the frame's own records */
    uint32_t depth;                                /* 1 for an outermost frame */
    bool is_inlined;                               /* by at least one of the calls */
    bool has_samples;                              /* itself or in a callee */
};

struct pgo_stacks {
    struct pgo_stack root; /* has no frame */
    struct pgo_arena arena;
};

/* `base` may be NULL. A side's stacks add up to the samples of its summary; those without any are left out.
 * The result must not move. */
void pgo_stacks_init(struct pgo_stacks *stacks, const struct pgo_profile *base,
                     const struct pgo_profile *test);
void pgo_stacks_deinit(struct pgo_stacks *stacks);

/* Steps from the root through all stacks, each before its callees, and then to NULL. */
const struct pgo_stack *pgo_stack_next(const struct pgo_stack *stack);
