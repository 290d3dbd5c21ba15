#include "record/interpreter/run.h"

#include "record/interpreter/translate.h"

enum { MAX_STACK_DEPTH = 16 << 10 };

/* Handlers take their registers to be known. So while any is not, they run one at a time, under guard. */
static struct pgo_halt run_one(struct pgo_machine *machine, const struct pgo_op *op) {
    struct pgo_run *run = machine->run;
    const struct pgo_effects *effects = pgo_op_store_effects(run->store, op);
    if (machine->unknown & effects->reads)
        return (struct pgo_halt){op, PGO_STEP_UNKNOWN};
    struct pgo_op alone[] = {*op, pgo_halting_op(PGO_STEP_NEXT, 0)};
    enum pgo_op_step step = pgo_op_store_handler(run->store, op)(machine, alone).step;
    if (step == PGO_STEP_NEXT || step == PGO_STEP_TAKEN)
        machine->unknown &= ~effects->writes;
    run->branches_seen += effects->is_branch;
    return (struct pgo_halt){op, step};
}

/* Returns to pgo_run(), with no operation. */
static struct pgo_halt finish(struct pgo_machine *machine, const struct pgo_op *op) {
    (void)machine, (void)op;
    return (struct pgo_halt){0};
}

static struct pgo_resumption end_with(struct pgo_run *run, enum pgo_op_step step) {
    run->end = step - PGO_STEP_END;
    return (struct pgo_resumption){finish, NULL};
}

/* `op` is the result of a look-up, and may be NULL. */
PGO_INLINE struct pgo_resumption go_on_at(struct pgo_machine *machine, const struct pgo_op *op) {
    if (G_UNLIKELY(!op))
        return end_with(machine->run, machine->view.failure);
    machine->run->resumed_at = op;
    /* Compiled code resumes without returning, so the frames of handlers whose last call the C compiler has
     * not made a jump would pile up. run_one() returns through all of them. */
    bool is_deep = (uintptr_t)__builtin_frame_address(0) < machine->run->stack_limit;
    return (struct pgo_resumption){G_UNLIKELY(machine->unknown || is_deep) ? run_one : op->run, op};
}

PGO_INLINE struct pgo_resumption follow(struct pgo_machine *machine, const struct pgo_op *from,
                                        uint64_t address) {
    struct pgo_run *run = machine->run;
    run->address = address;
    if (G_UNLIKELY(run->instructions >= run->max_instructions))
        return end_with(run, PGO_END(TOO_LONG));
    return go_on_at(machine, pgo_op_store_follow(run->store, machine, from, address));
}

static uint64_t value_if_known(const struct pgo_machine *machine, enum pgo_register number) {
    return machine->unknown & PGO_PLACE_GENERAL(number) ? 0 : machine->registers[number];
}

PGO_INLINE struct pgo_resumption take_branch(struct pgo_machine *machine, const struct pgo_op *op) {
    struct pgo_run *run = machine->run;
    if (run->frame_pointers)
        run->frame_pointers[run->branch_count] = value_if_known(machine, PGO_RBP);
    run->branches[run->branch_count++] = (struct pgo_taken_branch){
        .from = pgo_op_address(machine, op),
        .to = machine->target,
        .stack_pointer = value_if_known(machine, PGO_RSP),
        .instructions = ++run->instructions,
        .frame = PGO_NO_FRAME,
        .kind = op->variant,
        .size = op->length,
    };
    if (G_LIKELY(run->branch_count < run->max_branches &&
                 (run->instructions < run->enough_instructions || run->branch_count < run->min_branches)))
        return follow(machine, op, machine->target);
    run->address = machine->target;
    return end_with(run, PGO_END(COMPLETE));
}

__attribute__((noinline)) static struct pgo_resumption resume_rarely(struct pgo_machine *machine,
                                                                     struct pgo_halt halt) {
    struct pgo_run *run = machine->run;
    if (halt.step == PGO_STEP_UNKNOWN)
        halt.step = pgo_forget_results(machine, halt.op, pgo_op_store_effects(run->store, halt.op));
    if (halt.step == PGO_STEP_NEXT) {
        run->instructions++;
        return go_on_at(machine, halt.op + 1);
    }
    run->address = pgo_op_address(machine, halt.op);
    if (halt.step == PGO_STEP_STRADDLE)
        return go_on_at(machine, pgo_op_store_enter_seam(run->store, machine, run->address));
    return end_with(run, halt.step);
}

struct pgo_resumption pgo_resume(struct pgo_machine *machine, struct pgo_halt halt) {
    machine->run->instructions += halt.op - machine->run->resumed_at;
    if (halt.step == PGO_STEP_TAKEN)
        return take_branch(machine, halt.op);
    if (halt.step == PGO_STEP_ONWARD)
        return follow(machine, halt.op, pgo_op_address(machine, halt.op) + halt.op->distance);
    return resume_rarely(machine, halt);
}

enum pgo_burst_end pgo_run(struct pgo_machine *machine, struct pgo_op_store *store, struct pgo_run *run) {
    machine->run = run;
    run->store = store;
    run->stack_limit = (uintptr_t)__builtin_frame_address(0) - MAX_STACK_DEPTH;
    struct pgo_resumption next = go_on_at(machine, pgo_op_store_find(store, machine, run->address));
    for (struct pgo_halt halt; (halt = next.run(machine, next.op)).op;)
        next = pgo_resume(machine, halt);
    return run->end;
}
