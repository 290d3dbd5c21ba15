/* The recorder is two processes, so that nothing done to the first can catch a thread while it is held.
 *
 * The front is the one that the user started, and may stop, interrupt or kill. It only passes signals on, and
 * waits. Its child, the tracer, does the work and takes signals only when it is ready for them. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct pgo_relay {
    pid_t front, tracer; /* in the tracer, `tracer` is 0 */
    int *shared_status;  /* how the front is to end, as waitpid() would put it */
    sigset_t seen;       /* the signals that came to the tracer directly, and not yet by the front */

    /* What the recorder was started with. */
    sigset_t mask;
    bool ignores_children, ignores_hangup;
};

/* Returns in both processes. */
struct pgo_error *pgo_relay_fork(struct pgo_relay *relay);

/* The front's work. Gives the tracer's wait status if that has failed, or else the one that it has set. */
struct pgo_error *pgo_relay_serve(struct pgo_relay *relay, int *status);

/* For a child of the tracer: puts back the handling of signals that the recorder was started with. */
void pgo_relay_restore_signals(const struct pgo_relay *relay);

struct pgo_relay_news {
    bool ends_recording;
    bool front_has_died;
    int signal_to_pass_on; /* one that was sent to the front alone, and is meant for the command */
};

/* The tracer's sleep: until a signal comes, a child or a held thread changes state, or the time has passed.
 */
struct pgo_relay_news pgo_relay_wait(struct pgo_relay *relay, int64_t nanoseconds);
