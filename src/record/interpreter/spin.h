/* Finds spin-waits that have no `pause`. In a snapshot of memory they never end, and would fill the burst
 * with iterations that the thread may not make. */
#pragma once

#include "record/interpreter/run.h"

/* If the complete `run` ends in a spin-wait, cuts it after the first iteration and returns true. It goes on
 * interpreting to find out, and spoils the machine's registers. */
bool pgo_cut_spin_wait(struct pgo_machine *machine, struct pgo_op_store *store, struct pgo_run *run);
