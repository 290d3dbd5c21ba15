/* LLVM's verifier. */
#pragma once

#include "ir/helper/unit.h"

#include <sys/types.h>

/* It changes no function, instruction or metadata, so another thread may list them meanwhile. */
struct pgo_error *pgo_ir_validate(struct pgo_ir_unit *unit);

/* Verifying takes half as long as reading, and most of LLVM-C allows no other thread. So a child process
 * verifies the module as it is now, while the caller goes on to read it. The child dies with the thread. A
 * small module is only verified at the finish. */
pid_t pgo_ir_start_validating(const struct pgo_ir_unit *unit);
struct pgo_error *pgo_ir_finish_validating(struct pgo_ir_unit *unit, pid_t validator);
