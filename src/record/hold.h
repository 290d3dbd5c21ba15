/* Holds a thread still for a moment, and lets it go as if nothing had happened.
 *
 * A thread is traced only while it is held. So between bursts its signals, its setuid children and its own
 * use of ptrace are as they would be without the recorder. The stop uses no signal, so none can be blocked,
 * handled or left behind. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <sys/user.h>

struct pgo_holds {
    GHashTable *by_thread;
};

void pgo_holds_init(struct pgo_holds *holds);
void pgo_holds_deinit(struct pgo_holds *holds);

/* Asks a thread to stop; waitpid() reports when it has. On failure, errno is ptrace's, or EAGAIN
 * if reports have to be taken first. It uses SIGALRM. */
bool pgo_hold_request(struct pgo_holds *holds, pid_t tid);

bool pgo_is_held(const struct pgo_holds *holds, pid_t tid);

enum pgo_hold_event {
    PGO_HOLD_READY,       /* it is about to run 64-bit code; the caller must call pgo_hold_release() */
    PGO_HOLD_MISSED,      /* it was in a system call, or had a signal to take, and has been seen to */
    PGO_HOLD_32_BIT,      /* it has been let go */
    PGO_HOLD_AFTER_EXEC,  /* it has been let go; under a tracer, an exec gains no privileges */
    PGO_HOLD_NOTHING_NEW, /* any other report */
};

/* Takes each `status` that waitpid() gives for any thread. */
enum pgo_hold_event pgo_hold_update(struct pgo_holds *holds, pid_t tid, int status,
                                    struct user_regs_struct *registers);

/* Reads a stopped thread's x87 and vector registers into `area`, and sets its length. */
bool pgo_hold_read_vectors(pid_t tid, struct iovec *area);

void pgo_hold_release(struct pgo_holds *holds, pid_t tid);

/* Settles the holds that no report will, and tells whether any are left. Call it now and then. */
bool pgo_holds_sweep(struct pgo_holds *holds);
