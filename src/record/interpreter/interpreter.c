#include "record/interpreter/interpreter.h"

#include "record/interpreter/frames.h"
#include "record/interpreter/mxcsr.h"
#include "record/interpreter/spin.h"

enum { MAX_INSTRUCTIONS_PER_BRANCH = 256 };

struct pgo_interpreter {
    struct pgo_machine *machine;
    struct pgo_op_store store;
    PGO_VECTOR(struct pgo_taken_branch) branches;
    PGO_VECTOR(uint64_t) frame_pointers;
    struct pgo_frames frames;
};

struct pgo_interpreter *pgo_interpreter_create(void) {
    struct pgo_interpreter *interpreter = g_new0(struct pgo_interpreter, 1);
    interpreter->machine = pgo_machine_create();
    pgo_op_store_init(&interpreter->store);
    return interpreter;
}

void pgo_interpreter_destroy(struct pgo_interpreter *interpreter) {
    if (!interpreter)
        return;
    pgo_machine_destroy(interpreter->machine);
    pgo_op_store_deinit(&interpreter->store);
    PGO_FREE(interpreter->branches);
    PGO_FREE(interpreter->frame_pointers);
    pgo_frames_deinit(&interpreter->frames);
    g_free(interpreter);
}

const char *pgo_burst_end_name(enum pgo_burst_end end) {
    static const char *const names[PGO_BURST_END_COUNT] = {
        [PGO_BURST_COMPLETE] = "complete",
        [PGO_BURST_SYSTEM_CALL] = "system call",
        [PGO_BURST_SPIN_WAIT] = "spin-wait",
        [PGO_BURST_UNKNOWN_BRANCH] = "branch on an unknown value",
        [PGO_BURST_UNKNOWN_ADDRESS] = "store to an unknown address",
        [PGO_BURST_CLOCK] = "reading the clock",
        [PGO_BURST_UNSUPPORTED] = "unsupported instruction",
        [PGO_BURST_FAULT] = "fault",
        [PGO_BURST_CHANGED_CODE] = "changed code",
        [PGO_BURST_TOO_LONG] = "too few branches for the work",
    };
    return names[end];
}

static enum pgo_burst_end look_ahead(struct pgo_interpreter *interpreter, struct pgo_run *run) {
    PGO_USE_OWN_MXCSR;
    struct pgo_machine *machine = interpreter->machine;
    enum pgo_burst_end end = pgo_run(machine, &interpreter->store, run);
    if (end == PGO_BURST_COMPLETE && pgo_cut_spin_wait(machine, &interpreter->store, run))
        return PGO_BURST_SPIN_WAIT;
    return end;
}

struct pgo_burst pgo_interpreter_run(struct pgo_interpreter *interpreter, struct pgo_code_cache *cache,
                                     const struct pgo_stopped_thread *thread,
                                     struct pgo_burst_limits limits) {
    PGO_RESERVE(interpreter->branches, limits.branches);
    if (limits.frames)
        PGO_RESERVE(interpreter->frame_pointers, limits.branches);
    uint32_t min_branches = limits.min_branches ?: limits.branches;
    struct pgo_run run = {
        .address = thread->registers->rip,
        .branches = interpreter->branches.at,
        .frame_pointers = limits.frames ? interpreter->frame_pointers.at : NULL,
        .min_branches = min_branches,
        .max_branches = limits.branches,
        .enough_instructions = limits.instructions,
        .max_instructions = limits.instructions + (uint64_t)min_branches * MAX_INSTRUCTIONS_PER_BRANCH,
    };
    struct pgo_memory_view *view = &interpreter->machine->view;
    pgo_machine_start(interpreter->machine, thread);
    pgo_op_store_begin(&interpreter->store, cache);
    enum pgo_burst_end end = look_ahead(interpreter, &run);
    if (limits.frames)
        pgo_frames_build(&interpreter->frames, &run, view, limits.frames);
    return (struct pgo_burst){
        .branches = run.branches,
        .frames = interpreter->frames.frames.at,
        .branch_count = run.branch_count,
        .instructions = run.instructions,
        .pages = view->pages_read,
        .end = end,
        .end_address = run.address,
    };
}

void pgo_interpreter_compile(struct pgo_interpreter *interpreter) {
    pgo_op_store_compile(&interpreter->store);
}
