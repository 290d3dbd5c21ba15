/* The vector, mask and floating-point registers, which are read only if a burst uses them. */
#pragma once

#include "record/interpreter/machine.h"

/* Slow in a virtual machine. */
struct pgo_xsave_layout pgo_xsave_layout_of_processor(void);

/* The slow path of pgo_need_vectors(). */
enum pgo_op_step pgo_xsave_load(struct pgo_machine *machine);

PGO_INLINE enum pgo_op_step pgo_need_vectors(struct pgo_machine *machine) {
    return G_LIKELY(machine->has_vectors) ? PGO_STEP_NEXT : pgo_xsave_load(machine);
}

/* The thread's MXCSR is kept in the processor's, but with every exception masked. */
uint32_t pgo_get_mxcsr(const struct pgo_machine *machine);
void pgo_set_mxcsr(struct pgo_machine *machine, uint32_t mxcsr);
