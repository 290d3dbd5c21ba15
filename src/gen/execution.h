/* What a binary's counts say about its instructions: how often each ran, and which called what. */
#pragma once

#include "binary/code.h"
#include "counts/counts.h"
#include "gen/gen.h"

/* A taken branch to the start of an extent. */
struct pgo_call {
    const struct pgo_listing *caller; /* NULL if the branch is not an instruction of a known function */
    uint32_t instruction;
    const struct pgo_listing *callee;
    uint64_t count;
};

struct pgo_execution {
    struct pgo_code *code;
    /* The instructions of all listings, numbered through; listing i starts at `firsts[i]`. */
    size_t *firsts;
    uint64_t *counts;
    /* For each listing: its function has run, so an instruction with a count of 0 is cold rather than
     * unknown. */
    bool *has_run;
    PGO_VECTOR(struct pgo_call) calls;
};

/* Reads just the code that has counts, and adds to `tally->ranges`.
 * pgo_execution_deinit() must follow, even after a failure. */
struct pgo_error *pgo_execution_init(struct pgo_execution *execution, const struct pgo_binary *binary,
                                     const struct pgo_counts *counts, const struct pgo_parallel *parallel,
                                     struct pgo_gen_tally *tally);
void pgo_execution_deinit(struct pgo_execution *execution);
