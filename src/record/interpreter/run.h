/* The interpreter's loop. */
#pragma once

#include "record/interpreter/op_store.h"

struct pgo_run {
    uint64_t address; /* of the next instruction */
    struct pgo_taken_branch *branches;
    uint64_t *frame_pointers; /* after each branch, or 0 if unknown; may be NULL */
    uint32_t branch_count;
    uint64_t instructions;
    /* It is complete with `max_branches`, or with `min_branches` and `enough_instructions`. */
    uint32_t min_branches, max_branches;
    uint64_t enough_instructions, max_instructions;
    uint32_t branches_seen; /* taken or not; counted only while a register is unknown */

    /* pgo_run()'s own. */
    struct pgo_op_store *store;
    const struct pgo_op *resumed_at;
    uintptr_t stack_limit;
    enum pgo_burst_end end;
};

/* Interprets from `run->address` on, and adds to `run`. */
enum pgo_burst_end pgo_run(struct pgo_machine *machine, struct pgo_op_store *store, struct pgo_run *run);
