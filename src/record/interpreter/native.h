/* Which instructions the processor may run in a stub, and the handler that runs them. */
#pragma once

#include "record/interpreter/instruction.h"

bool pgo_can_run_natively(const struct pgo_full_instruction *instruction);

/* The handler for an operation with this stub. */
pgo_handler *pgo_native_handler(const struct pgo_native_stub *stub);
