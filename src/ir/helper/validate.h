/* LLVM's verifier. */
#pragma once

#include "ir/helper/unit.h"

#include <sys/types.h>

struct pgo_error *pgo_ir_validate(struct pgo_ir_unit *unit);

/* Verifying takes half as long as reading, and LLVM allows only one thread on a module. So a child process
 * verifies the module as it is at the start, while the caller goes on. The child dies with the thread. */
struct pgo_ir_validator {
    pid_t process; /* not above 0 for a small module */
    int64_t start;
};

struct pgo_ir_validator pgo_ir_start_validating(const struct pgo_ir_unit *unit);

/* Unless a child has accepted the module, this verifies it as it is now. */
struct pgo_error *pgo_ir_finish_validating(struct pgo_ir_unit *unit, struct pgo_ir_validator validator);
