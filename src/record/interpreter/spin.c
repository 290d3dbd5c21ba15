#include "record/interpreter/spin.h"

/* A longer loop is taken for work, even if it is another thread that ends it. */
enum { MAX_PERIOD = 8, MAX_INSTRUCTIONS = 48, MIN_ITERATIONS = 3, MAX_WIDENINGS = 4 };

static bool is_same(const struct pgo_taken_branch *a, const struct pgo_taken_branch *b) {
    return a->from == b->from && a->to == b->to;
}

/* The number of branches before those that repeat, up to the end, the one `period` earlier. */
static uint32_t start_of_repeats(const struct pgo_run *run, uint32_t period) {
    uint32_t start = run->branch_count;
    while (start > period && is_same(&run->branches[start - 1], &run->branches[start - 1 - period]))
        start--;
    return start;
}

/* Whether the loop leaves memory as it is, and its branches depend on nothing that it changes, such as a
 * count of its rounds. Registers that change are made unknown until no more do; a loop that still goes round
 * then will do so for ever. */
static bool waits_for_ever(struct pgo_machine *machine, struct pgo_op_store *store, uint64_t address,
                           uint32_t period) {
    uint64_t digest = pgo_view_digest(&machine->view);
    machine->unknown |= ~PGO_PLACES_GENERAL;
    for (int round = 0; round < MAX_WIDENINGS; round++) {
        uint64_t before[PGO_GENERAL_REGISTERS];
        memcpy(before, machine->registers, sizeof before);
        pgo_places unknown = machine->unknown;
        machine->flags.unknown = PGO_ALL_FLAGS;

        struct pgo_taken_branch branches[MAX_PERIOD];
        struct pgo_run probe = {.address = address,
                                .branches = branches,
                                .min_branches = period,
                                .max_branches = period,
                                .max_instructions = MAX_INSTRUCTIONS};
        if (pgo_run(machine, store, &probe) != PGO_BURST_COMPLETE || probe.address != address ||
            probe.instructions > MAX_INSTRUCTIONS || pgo_view_digest(&machine->view) != digest)
            return false;

        machine->unknown |= unknown;
        for (int i = 0; i < PGO_GENERAL_REGISTERS; i++)
            if (machine->registers[i] != before[i])
                machine->unknown |= PGO_PLACE_GENERAL(i);
        if (machine->unknown != unknown)
            continue;
        /* A loop with no way out waits for nothing, and its iterations are real. */
        bool has_exit = probe.branches_seen > period;
        for (uint32_t i = 0; i < period; i++)
            has_exit |= branches[i].kind == PGO_BRANCH_CONDITIONAL;
        return has_exit;
    }
    return false;
}

bool pgo_cut_spin_wait(struct pgo_machine *machine, struct pgo_op_store *store, struct pgo_run *run) {
    for (uint32_t period = 1; period <= MAX_PERIOD; period++) {
        uint32_t start = start_of_repeats(run, period);
        if (run->branch_count - start < MAX(MAX_PERIOD, MIN_ITERATIONS * period))
            continue;
        if (!waits_for_ever(machine, store, run->address, period))
            return false;
        run->branch_count = start;
        run->address = run->branches[start - 1].to;
        run->instructions = run->branches[start - 1].instructions;
        return true;
    }
    return false;
}
