#include "ir/helper/validate.h"

#include "ir/helper/llvm.h"
#include "ir/protocol.h"

#include <llvm-c/Analysis.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct pgo_error *pgo_ir_validate(struct pgo_ir_unit *unit) {
    int64_t start = g_get_monotonic_time();
    g_autoptr(llvm_message) cause = NULL;
    bool is_invalid = LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &cause);
    unit->times.verifying += g_get_monotonic_time() - start;
    if (!is_invalid)
        return NULL;
    /* The verifier goes on to quote the IR. */
    return pgo_error_advise(
        pgo_error_create("%s: invalid IR: %.*s", unit->path, (int)strcspn(cause, "\n"), cause),
        PGO_IR_CORRECT_IT);
}

pid_t pgo_ir_start_validating(const struct pgo_ir_unit *unit) {
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(getppid() != parent || LLVMVerifyModule(unit->module, LLVMReturnStatusAction, NULL));
}

struct pgo_error *pgo_ir_finish_validating(struct pgo_ir_unit *unit, pid_t validator) {
    int status;
    bool is_valid = validator > 0 && waitpid(validator, &status, 0) == validator && status == 0;
    return is_valid ? NULL : pgo_ir_validate(unit);
}
