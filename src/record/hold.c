#include "record/hold.h"

#include "record/proc.h"
#include "record/transfer.h"

#include <elf.h>
#include <errno.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The kernel's codes for a call that it will restart, from include/linux/errno.h. */
    ERESTARTSYS = 512,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516,
    CODE_SEGMENT_64 = 0x33,
    SYS_CLOSE_32 = 6,
    SYSCALL_STOP = SIGTRAP | 0x80,
};

struct hold {
    enum { STOPPING, BEFORE_REPEAT, IN_REPEAT } stage;
    struct pgo_transfer transfer;
};

static void destroy_hold(void *data) {
    struct hold *hold = data;
    pgo_transfer_deinit(&hold->transfer);
    g_free(hold);
}

void pgo_holds_init(struct pgo_holds *holds) {
    holds->by_thread = g_hash_table_new_full(NULL, NULL, NULL, destroy_hold);
}

void pgo_holds_deinit(struct pgo_holds *holds) {
    g_clear_pointer(&holds->by_thread, g_hash_table_unref);
}

bool pgo_is_held(const struct pgo_holds *holds, pid_t tid) {
    return g_hash_table_contains(holds->by_thread, GINT_TO_POINTER(tid));
}

static bool is_traced_by_us(pid_t tid) {
    return (pid_t)pgo_proc_status(tid, "TracerPid", 10) == getpid();
}

static sigjmp_buf out_of_patience;

static void lose_patience(int signal) {
    siglongjmp(out_of_patience, signal);
}

/* A seizure waits for an exec in that process, which waits until its held threads, now killed, are reaped.
 * The kernel restarts the call after any handler, so the way out of that deadlock is a jump. Returns an
 * errno, or 0. */
static int seize(pid_t tid) {
    static const struct itimerval limit = {.it_value.tv_usec = 2000}, never;
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    signal(SIGALRM, lose_patience);
    volatile int error = EAGAIN;
    if (!sigsetjmp(out_of_patience, false)) {
        sigprocmask(SIG_UNBLOCK, &alarm, NULL);
        setitimer(ITIMER_REAL, &limit, NULL);
        error = ptrace(PTRACE_SEIZE, tid, NULL, (void *)PTRACE_O_TRACESYSGOOD) == 0 ? 0 : errno;
    }
    /* After a jump it is blocked already, as in its handler. */
    setitimer(ITIMER_REAL, &never, NULL);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    return error == EAGAIN && is_traced_by_us(tid) ? 0 : error;
}

bool pgo_hold_request(struct pgo_holds *holds, pid_t tid) {
    int error = seize(tid);
    if (error) {
        errno = error;
        return false;
    }
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    g_hash_table_insert(holds->by_thread, GINT_TO_POINTER(tid), g_new0(struct hold, 1));
    return true;
}

/* The processors that QEMU shows its guests by default have no XSAVE. */
bool pgo_hold_read_vectors(pid_t tid, struct iovec *area) {
    return ptrace(PTRACE_GETREGSET, tid, (void *)NT_X86_XSTATE, area) == 0 ||
           ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRFPREG, area) == 0;
}

/* A request fails only if the thread has been killed, which waitpid() then reports. */
static void detach(struct pgo_holds *holds, pid_t tid, intptr_t signal) {
    ptrace(PTRACE_DETACH, tid, NULL, (void *)signal);
    g_hash_table_remove(holds->by_thread, GINT_TO_POINTER(tid));
}

void pgo_hold_release(struct pgo_holds *holds, pid_t tid) {
    detach(holds, tid, 0);
}

/* The signal that the thread was about to take when it stopped, or 0. */
static int signal_of(int status) {
    return status >> 16 || WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
}

static bool was_interrupted(const struct user_regs_struct *registers) {
    int64_t error = -(int64_t)registers->rax;
    return (int64_t)registers->orig_rax >= 0 &&
           (error == EINTR || (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK));
}

/* The rest of a transfer */

static void end_transfer(struct pgo_holds *holds, pid_t tid, const struct hold *hold, int signal) {
    ptrace(PTRACE_SETREGS, tid, NULL, &hold->transfer.outcome);
    detach(holds, tid, signal);
}

/* A signal that the program ignores wakes a traced thread all the same, and must not end its call. */
static void repeat_call(struct pgo_holds *holds, pid_t tid, struct hold *hold, intptr_t signal) {
    struct user_regs_struct next;
    if ((signal && pgo_proc_has_handler(tid, (int)signal)) || !pgo_transfer_next(&hold->transfer, &next)) {
        end_transfer(holds, tid, hold, (int)signal);
        return;
    }
    hold->stage = BEFORE_REPEAT;
    ptrace(PTRACE_SETREGS, tid, NULL, &next);
    ptrace(PTRACE_SYSCALL, tid, NULL, (void *)signal);
}

static void continue_transfer(struct pgo_holds *holds, pid_t tid, struct hold *hold, int status,
                              const struct user_regs_struct *registers) {
    /* Job control cuts a transfer short without the recorder too. */
    if (status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) {
        end_transfer(holds, tid, hold, 0);
        return;
    }
    if (WSTOPSIG(status) != SYSCALL_STOP) {
        repeat_call(holds, tid, hold, signal_of(status));
    } else if (hold->stage == BEFORE_REPEAT) {
        hold->stage = IN_REPEAT;
        ptrace(PTRACE_SYSCALL, tid, NULL, NULL);
    } else if ((int64_t)registers->rax > 0 || was_interrupted(registers)) {
        hold->transfer.outcome.rax += MAX((int64_t)registers->rax, 0);
        repeat_call(holds, tid, hold, 0);
    } else {
        end_transfer(holds, tid, hold, 0);
    }
}

/* The first stop */

/* Some calls, such as epoll_wait(), fail with EINTR after a mere stop. With this code the kernel restarts
 * them instead, unless a handler runs, when EINTR is their due. close() has done its work by then. */
static void undo_eintr(pid_t tid, struct user_regs_struct *registers) {
    uint64_t close_number = registers->cs == CODE_SEGMENT_64 ? SYS_close : SYS_CLOSE_32;
    if ((int64_t)registers->rax == -EINTR && registers->orig_rax != close_number) {
        registers->rax = -ERESTARTNOHAND;
        ptrace(PTRACE_SETREGS, tid, NULL, registers);
    }
}

static enum pgo_hold_event classify(int status, const struct user_regs_struct *registers) {
    if (registers->cs != CODE_SEGMENT_64)
        return PGO_HOLD_32_BIT;
    if ((registers->orig_rax == SYS_execve || registers->orig_rax == SYS_execveat) && registers->rax == 0)
        return PGO_HOLD_AFTER_EXEC;
    bool is_ours = status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) == SIGTRAP;
    return is_ours && !was_interrupted(registers) ? PGO_HOLD_READY : PGO_HOLD_MISSED;
}

enum pgo_hold_event pgo_hold_update(struct pgo_holds *holds, pid_t tid, int status,
                                    struct user_regs_struct *registers) {
    if (!WIFSTOPPED(status) || ptrace(PTRACE_GETREGS, tid, NULL, registers) != 0) {
        g_hash_table_remove(holds->by_thread, GINT_TO_POINTER(tid));
        return PGO_HOLD_NOTHING_NEW;
    }
    /* There is none for a thread that has changed its id by an exec, or that asked its parent to trace it. */
    struct hold *hold = g_hash_table_lookup(holds->by_thread, GINT_TO_POINTER(tid));
    if (hold && hold->stage != STOPPING) {
        continue_transfer(holds, tid, hold, status, registers);
        return PGO_HOLD_NOTHING_NEW;
    }
    enum pgo_hold_event event = classify(status, registers);
    if (hold && event != PGO_HOLD_32_BIT && pgo_transfer_init(&hold->transfer, tid, registers)) {
        repeat_call(holds, tid, hold, signal_of(status));
        return PGO_HOLD_MISSED;
    }
    if (was_interrupted(registers))
        undo_eintr(tid, registers);
    if (event != PGO_HOLD_READY)
        detach(holds, tid, signal_of(status));
    return event;
}

/* Loose ends */

/* Nothing is reported of a leader that ends before its threads, or whose id an exec gives to another. */
static gboolean is_lost(void *key, G_GNUC_UNUSED void *hold, G_GNUC_UNUSED void *context) {
    pid_t tid = GPOINTER_TO_INT(key);
    struct pgo_thread_state state;
    return !pgo_proc_state(tid, &state) || state.has_ended || !is_traced_by_us(tid);
}

bool pgo_holds_sweep(struct pgo_holds *holds) {
    g_hash_table_foreach_remove(holds->by_thread, is_lost, NULL);
    return g_hash_table_size(holds->by_thread) > 0;
}
