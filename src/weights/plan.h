/* Chooses the calls to inline, with the limits of LLVM's sample loader. Private to this folder. */
#pragma once

#include "ir/helper/inlinable.h"
#include "ir/helper/inliner.h"
#include "weights/annotation.h"

/* Set the first two members, and zero the rest. */
struct pgo_planner {
    struct pgo_annotation *job;
    GHashTable *present;       /* the inlinees that were inlined before the module came here */
    struct pgo_arena arena;    /* holds the expansions */
    struct pgo_ir_bulk *bulks; /* by function; one without instructions is yet to be measured */
};

void pgo_planner_deinit(struct pgo_planner *planner);

/* Adds the inlinees that it chooses to the job's. NULL if it chooses none. */
struct pgo_ir_expansion *pgo_plan_inlining(struct pgo_planner *planner, struct pgo_ir_function *function,
                                           const struct pgo_samples *samples);
