#include "record/interpreter/run.h"

#include "record/interpreter/translate.h"

/* Handlers take their registers to be known. So while any is not, they run one at a time, under guard. */
static struct pgo_halt run_one(struct pgo_machine *machine, struct pgo_code *code, struct pgo_run *run,
                               const struct pgo_op *op) {
    const struct pgo_effects *effects = pgo_code_effects(code, op);
    if (machine->unknown & effects->reads)
        return (struct pgo_halt){op, PGO_STEP_UNKNOWN};
    struct pgo_op alone[] = {*op, pgo_halting_op(PGO_STEP_NEXT, 0)};
    enum pgo_step step = pgo_code_handler(code, op)(machine, alone).step;
    if (step == PGO_STEP_NEXT || step == PGO_STEP_TAKEN)
        machine->unknown &= ~effects->writes;
    run->branches_seen += effects->is_branch;
    return (struct pgo_halt){op, step};
}

static uint64_t value_if_known(const struct pgo_machine *machine, enum pgo_register number) {
    return machine->unknown & PGO_PLACE_GENERAL(number) ? 0 : machine->registers[number];
}

static void note_branch(const struct pgo_machine *machine, struct pgo_run *run, const struct pgo_op *op) {
    if (run->frame_pointers)
        run->frame_pointers[run->branch_count] = value_if_known(machine, PGO_RBP);
    run->branches[run->branch_count++] = (struct pgo_taken_branch){
        .from = pgo_op_address(machine, op),
        .to = machine->target,
        .stack_pointer = value_if_known(machine, PGO_RSP),
        .instructions = run->instructions,
        .frame = PGO_NO_FRAME,
        .kind = op->variant,
        .size = op->length,
    };
}

enum pgo_burst_end pgo_run(struct pgo_machine *machine, struct pgo_code *code, struct pgo_run *run) {
    const struct pgo_op *op = pgo_code_find(code, machine, run->address);
    while (op) {
        struct pgo_halt halt =
            G_UNLIKELY(machine->unknown) ? run_one(machine, code, run, op) : op->run(machine, op);
        run->instructions += halt.op - op;
        op = halt.op;
        if (G_UNLIKELY(halt.step == PGO_STEP_UNKNOWN))
            halt.step = pgo_forget_results(machine, op, pgo_code_effects(code, op));

        if (G_LIKELY(halt.step == PGO_STEP_TAKEN)) {
            run->instructions++;
            note_branch(machine, run, op);
            run->address = machine->target;
            if (run->branch_count == run->max_branches ||
                (run->instructions >= run->enough_instructions && run->branch_count >= run->min_branches))
                return PGO_BURST_COMPLETE;
        } else if (halt.step == PGO_STEP_ONWARD) {
            run->address = pgo_op_address(machine, op) + op->distance;
        } else if (halt.step == PGO_STEP_NEXT) {
            run->instructions++;
            op++;
            continue;
        } else {
            run->address = pgo_op_address(machine, op);
            if (halt.step != PGO_STEP_STRADDLE)
                return halt.step - PGO_STEP_END;
            op = pgo_code_enter_seam(code, machine, run->address);
            continue;
        }
        if (run->instructions >= run->max_instructions)
            return PGO_BURST_TOO_LONG;
        op = pgo_code_follow(code, machine, op, run->address);
    }
    return machine->view.failure - PGO_STEP_END;
}
