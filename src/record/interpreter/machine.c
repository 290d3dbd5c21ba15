#include "record/interpreter/machine.h"

#include "record/interpreter/xsave.h"

enum { DIRECTION_FLAG = 1 << 10 };

struct pgo_machine *pgo_machine_create(void) {
    struct pgo_machine *machine = g_aligned_alloc0(1, sizeof *machine, _Alignof(struct pgo_machine));
    machine->xsave_layout = pgo_xsave_layout_of_processor();
    pgo_view_init(&machine->view);
    return machine;
}

void pgo_machine_destroy(struct pgo_machine *machine) {
    if (!machine)
        return;
    pgo_view_deinit(&machine->view);
    g_aligned_free(machine);
}

void pgo_machine_start(struct pgo_machine *machine, const struct pgo_stopped_thread *thread) {
    const struct user_regs_struct *from = thread->registers;
    const uint64_t general[PGO_GENERAL_REGISTERS] = {
        from->rax, from->rcx, from->rdx, from->rbx, from->rsp, from->rbp, from->rsi, from->rdi,
        from->r8,  from->r9,  from->r10, from->r11, from->r12, from->r13, from->r14, from->r15};
    memcpy(machine->registers, general, sizeof general);
    machine->registers[PGO_FS_BASE] = from->fs_base;
    machine->registers[PGO_GS_BASE] = from->gs_base;
    machine->flags = (struct pgo_flags){.values = pgo_flags_from_rflags(from->eflags)};
    machine->is_descending = from->eflags & DIRECTION_FLAG;
    machine->string_work = 0;
    machine->unknown = 0;
    machine->has_vectors = false;
    machine->trapping_exceptions = 0;
    pgo_view_reset(&machine->view, thread);
}
