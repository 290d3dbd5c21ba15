#include "ir/helper/validate.h"

#include "ir/helper/llvm.h"
#include "ir/protocol.h"

#include <llvm-c/Analysis.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* In bytes of the file. */
enum { SMALL_MODULE = 64 << 10 };

/* The verifier never ends on debug scopes that form a cycle. Otherwise it is quicker than reading was. */
static struct itimerval patience(void) {
    enum { TIMES_AS_LONG = 50 };
    return (struct itimerval){.it_value.tv_sec = 1 + TIMES_AS_LONG * clock() / CLOCKS_PER_SEC};
}

static bool is_invalid(const struct pgo_ir_unit *unit, struct itimerval limit, char **cause) {
    setitimer(ITIMER_VIRTUAL, &limit, NULL);
    bool failed = LLVMVerifyModule(unit->module, LLVMReturnStatusAction, cause);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    return failed;
}

struct pgo_error *pgo_ir_validate(struct pgo_ir_unit *unit) {
    int64_t start = g_get_monotonic_time();
    g_autoptr(llvm_message) cause = NULL;
    bool failed = is_invalid(unit, patience(), &cause);
    unit->times.verifying += g_get_monotonic_time() - start;
    if (!failed)
        return NULL;
    /* The verifier goes on to quote the IR. */
    return pgo_error_advise(
        pgo_error_create("%s: invalid IR: %.*s", unit->path, (int)strcspn(cause, "\n"), cause),
        PGO_IR_CORRECT_IT);
}

struct pgo_ir_validator pgo_ir_start_validating(const struct pgo_ir_unit *unit) {
    struct itimerval limit = patience();
    pid_t parent = getpid(), child = unit->size < SMALL_MODULE ? -1 : fork();
    if (child != 0)
        return (struct pgo_ir_validator){child, g_get_monotonic_time()};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(getppid() != parent || is_invalid(unit, limit, NULL));
}

struct pgo_error *pgo_ir_finish_validating(struct pgo_ir_unit *unit, struct pgo_ir_validator validator) {
    int status = -1;
    /* If the child is the last to finish, the caller's work has added nothing to its time. */
    if (validator.child > 0 && waitpid(validator.child, &status, WNOHANG) == 0) {
        waitpid(validator.child, &status, 0);
        unit->times.verifying += g_get_monotonic_time() - validator.start;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == PGO_IR_OUT_OF_PATIENCE)
        raise(PGO_IR_OUT_OF_PATIENCE);
    return status == 0 ? NULL : pgo_ir_validate(unit);
}
