/* Applies a sample profile to LLVM IR. Like all of this folder, it links only into pgokit-ir. */
#pragma once

#include "ir/helper/functions.h"
#include "profile/profile.h"

/* Zero means the default. */
struct pgo_annotate_options {
    const char *module, *profile, *output; /* paths */
    bool block_accurate;                   /* a call in a block without samples has never run */
    bool sample_accurate;                  /* a function without samples has never run */
    bool ignore_symbol_list;
    bool overwrite; /* replace the weights that are there; implies `block_accurate` */
    bool no_inlining, no_repair, no_preparation;
    bool thinlto; /* write a summary for it */
    bool explain;
    struct pgo_parallel parallel;
};

enum pgo_step_kind {
    PGO_STEP_RENAMED,  /* `other` is its old name; the count is of its samples */
    PGO_STEP_REPAIRED, /* the samples that were moved, and those that were lost */
    PGO_STEP_INLINED,  /* `other` is the callee; the count is of its samples */
    PGO_STEP_ENTRY,
    PGO_STEP_BRANCH,
    PGO_STEP_CALL,   /* `other` is the callee */
    PGO_STEP_TARGET, /* of an indirect call */
    PGO_STEP_KINDS,
};

/* Something that was done to a function. */
struct pgo_step {
    enum pgo_step_kind kind;
    const struct pgo_name *function, *other;
    struct pgo_ir_place place;
    PGO_VECTOR(uint64_t) counts;
};

struct pgo_annotated {
    uint64_t functions, sampled_functions; /* that the module defines */
    uint64_t steps[PGO_STEP_KINDS];        /* how many of each were taken */
    uint64_t lost_samples;                 /* of code that has changed */
    uint64_t lost_inlinees;                /* only without inlining */
    bool was_prepared, had_profile;
    struct pgo_ir_times times;
    PGO_VECTOR(struct pgo_step) explanation; /* if asked for: the steps, in their order */
    struct pgo_arena arena;
};

/* pgo_annotated_deinit() must follow, even on failure. The report's names are in `names`. */
struct pgo_error *pgo_annotate(const struct pgo_annotate_options *options, struct pgo_names *names,
                               struct pgo_annotated *ret);

static inline void pgo_annotated_deinit(struct pgo_annotated *annotated) {
    pgo_arena_deinit(&annotated->arena);
}
