#include "gen/vetting.h"

#include "gen/machine.h"

/* Real hardware misreports a branch now and then. In another build, most do not fit from the first changed
 * function on, which may be only the cold end of the program: hence a limit on distinct branches too. If
 * padding takes up the change, only the function itself shows it. */
static const double MAX_MISFIT_SHARE_OF_COUNTS = 0.01, MAX_MISFIT_SHARE_OF_PLACES = 0.05,
                    MAX_MISFIT_SHARE_IN_FUNCTION = 0.5;
enum { STRAYS_IN_ALL = 1, STRAYS_IN_FUNCTION = 2 };

#define INEXACT_CHECK_REMEDY PGO_WRONG_BINARY_REMEDY "; link with -Wl,--build-id to make this check exact"

struct tally {
    double counts, branches, misfit_counts, misfit_branches;
};

static void add_to(struct tally *tally, uint64_t count, bool is_new, bool fits) {
    tally->counts += (double)count;
    tally->branches += is_new;
    tally->misfit_counts += fits ? 0 : (double)count;
    tally->misfit_branches += is_new && !fits;
}

/* A kernel changes the targets of its own calls and jumps. */
static bool can_branch(const struct pgo_elf *elf, uint32_t from, uint32_t to) {
    struct pgo_decoded branch = pgo_elf_decode_at_offset(elf, from);
    if (branch.flow == PGO_FLOW_INVALID || branch.flow == PGO_FLOW_NONE)
        return false;
    return !branch.is_direct || from >= pgo_kernel_anchors[0].base ||
           pgo_machine_vaddr(elf, from) + branch.size + branch.displacement == pgo_machine_vaddr(elf, to);
}

static bool shows_change(const struct tally *function) {
    return function->misfit_branches > STRAYS_IN_FUNCTION &&
           function->misfit_branches > function->branches * MAX_MISFIT_SHARE_IN_FUNCTION;
}

static struct pgo_error *check_branches(const struct pgo_elf *elf, const struct pgo_counts *counts) {
    struct tally all = {0}, function = {0};
    const struct pgo_trace *previous = NULL;
    uint64_t function_start = 0;
    bool fits = true, has_changed_function = false;
    PGO_FOREACH (trace, counts->traces) {
        /* An interrupt leaves the binary from any instruction. */
        if (trace->from >= PGO_OFFSET_LIMIT || trace->to == PGO_OUTSIDE)
            continue;
        bool is_new = !previous || previous->from != trace->from || previous->to != trace->to;
        previous = trace;
        if (is_new) {
            fits = can_branch(elf, trace->from, trace->to);
            uint64_t start = pgo_machine_function_start(elf, pgo_machine_vaddr(elf, trace->from));
            if (start != function_start) {
                has_changed_function |= shows_change(&function);
                function = (struct tally){0};
                function_start = start;
            }
        }
        add_to(&all, trace->count, is_new, fits);
        add_to(&function, trace->count, is_new, fits);
    }
    if (!has_changed_function && !shows_change(&function) &&
        all.misfit_counts <= all.counts * MAX_MISFIT_SHARE_OF_COUNTS &&
        all.misfit_branches <= STRAYS_IN_ALL + all.branches * MAX_MISFIT_SHARE_OF_PLACES)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: not the recorded binary: %.0f of %.0f sampled branches start where it has no "
                         "branch to their target",
                         elf->file.path, all.misfit_counts, all.counts),
        INEXACT_CHECK_REMEDY);
}

/* The instructions of a function are found from its start, as far as the hits reach. */
static struct pgo_error *check_hits(const struct pgo_elf *elf, const struct pgo_counts *counts) {
    uint64_t next_instruction = 0;
    size_t misfits = 0, judged = 0;
    PGO_FOREACH (hit, counts->hits) {
        uint64_t vaddr = pgo_machine_vaddr(elf, hit->offset);
        uint64_t start = pgo_elf_code_at(elf, vaddr) ? pgo_machine_function_start(elf, vaddr) : 0;
        if (vaddr && !start)
            continue;
        next_instruction = MAX(next_instruction, start);
        while (next_instruction < vaddr)
            next_instruction += pgo_elf_decode(elf, next_instruction).size;
        judged++;
        misfits += !vaddr || next_instruction != vaddr;
    }
    if ((double)misfits <= (double)judged * MAX_MISFIT_SHARE_OF_PLACES)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: not the recorded binary: it has no instruction at %zu of %zu sampled addresses",
                         elf->file.path, misfits, judged),
        INEXACT_CHECK_REMEDY);
}

struct pgo_error *pgo_vet_counts(const struct pgo_elf *elf, const struct pgo_counts *counts) {
    PGO_TRY(check_branches(elf, counts));
    return check_hits(elf, counts);
}
