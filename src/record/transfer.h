/* Completes a transfer that a stop has cut short.
 *
 * A blocking write to a pipe, say, returns early if the thread is interrupted after some bytes have gone. The
 * kernel does not restart such a call. So the thread is made to repeat it for the rest, and then sees one
 * call that moved everything. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>
#include <sys/user.h>

struct pgo_transfer {
    const struct pgo_transfer_call *call;
    struct user_regs_struct outcome;  /* what the thread is to see; rax has the bytes or messages so far */
    struct user_regs_struct repeat;   /* the call for the rest, but for its buffer */
    PGO_VECTOR(struct iovec) buffers; /* their lengths are in the units of rax */
};

/* Whether `registers`, at the end of a system call, show such a transfer. */
bool pgo_transfer_init(struct pgo_transfer *transfer, pid_t tid, const struct user_regs_struct *registers);
void pgo_transfer_deinit(struct pgo_transfer *transfer);

/* Gives the registers with which the thread makes the next call, or false if nothing is left. */
bool pgo_transfer_next(const struct pgo_transfer *transfer, struct user_regs_struct *ret);
