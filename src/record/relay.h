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
    volatile struct pgo_relay_verdict {
        int status;        /* how the front is to end, as waitpid() would put it */
        bool is_immediate; /* it is not to wait for the tracer */
    } *verdict;            /* in shared memory */
    sigset_t seen;         /* the signals that came to the tracer directly, and not yet by the front */

    /* What the recorder was started with. */
    sigset_t mask;
    bool ignores_children, ignores_hangup;
};

/* Returns in both processes. */
struct pgo_error *pgo_relay_fork(struct pgo_relay *relay);

/* The front's work. Gives the tracer's wait status if that has failed, or else the one that it has set. */
struct pgo_error *pgo_relay_serve(struct pgo_relay *relay, int *status);

/* Lets the front end now, and leaves the tracer to finish in the background, in silence. */
void pgo_relay_dismiss_front(struct pgo_relay *relay);

/* Gives up the pipes and sockets that this process was started with, but for those from `first_kept` to
 * `last_kept`. Otherwise their far ends would not see the command close them. */
void pgo_relay_release_pipes(int first_kept, int last_kept);

/* For a child of the tracer: puts back the handling of signals that the recorder was started with. */
void pgo_relay_restore_signals(const struct pgo_relay *relay);

struct pgo_relay_news {
    bool ends_recording;
    bool front_has_died;
    int signal;        /* one that the front has received, or 0 */
    bool is_for_group; /* the rest of its process group has received it too */
};

/* The tracer's sleep: until a signal comes, a child or a held thread changes state, or the time has passed.
 */
struct pgo_relay_news pgo_relay_wait(struct pgo_relay *relay, int64_t nanoseconds);
