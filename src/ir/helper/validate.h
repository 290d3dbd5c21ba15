/* LLVM's verifier. */
#pragma once

#include "ir/helper/unit.h"

#include <sys/types.h>

struct pgo_error *pgo_ir_validate(struct pgo_ir_unit *unit);

struct pgo_ir_validator {
    pid_t child; /* -1 if there is none */
    int64_t start;
};

/* Verifying takes half as long as reading, and LLVM allows no second thread in a module. So a child process
 * verifies the module as it is now, while the caller goes on. If the child finds a fault, or if the module is
 * too small to be worth one, it is verified as it is at the finish. The child dies with the thread. */
struct pgo_ir_validator pgo_ir_start_validating(const struct pgo_ir_unit *unit);
struct pgo_error *pgo_ir_finish_validating(struct pgo_ir_unit *unit, struct pgo_ir_validator validator);
