/* The threads of a process and of its descendants, and which of them have used the CPU time for a burst.
 *
 * All of it comes from polling /proc, so a thread is touched only when it is due and running. A process that
 * lives for less than a poll is seen with a chance in proportion to its life, as a sample should be. */
#pragma once

#include "record/proc.h"
#include "record/space.h"

struct pgo_process {
    pid_t pid;
    unsigned thread_count;
    struct pgo_space *space; /* NULL before its first burst */
    bool is_refused;         /* the user will hear why it could not be recorded */
};

struct pgo_thread {
    pid_t tid;
    struct pgo_proc_files files;
    struct pgo_process *process;
    struct pgo_thread_state state; /* as last seen */
    int64_t credit;                /* CPU nanoseconds that no burst stands for yet; a burst takes its share */
    char written_name[16];         /* what the recording calls it so far */
    bool is_written;

    /* The watch's own. */
    struct pgo_thread_clock clock;
    int64_t active_at;
    int64_t births[2]; /* when it was last seen with a new child, and when before that */
};

struct pgo_watch {
    int64_t period;      /* CPU nanoseconds per burst */
    int64_t cpu_time;    /* that the threads have been seen to use */
    GHashTable *threads; /* by id */
    GHashTable *processes;
    pgo_pids active;  /* after a poll: those that have run since the one before */
    pgo_pids due;     /* after a poll */
    bool wants_haste; /* after a poll: a thread has fallen behind, or is starting children */
    struct pgo_proc_files root, self;
    bool root_is_child;
    unsigned polls;
};

/* If the root is the caller's child, the orphans that the caller adopts count as its descendants. */
void pgo_watch_init(struct pgo_watch *watch, pid_t root, bool root_is_child, int64_t period);
void pgo_watch_deinit(struct pgo_watch *watch);

/* `now` is monotonic, in nanoseconds. Threads and processes that have ended are freed. */
void pgo_watch_poll(struct pgo_watch *watch, int64_t now);

/* How long it takes at least until one of the active threads is due; 0 if none is active. */
int64_t pgo_watch_time_until_due(const struct pgo_watch *watch);

/* NULL if it has ended. */
struct pgo_thread *pgo_watch_find(const struct pgo_watch *watch, pid_t tid);

/* Whether a child of the thread may start or end at any moment. */
bool pgo_thread_is_busy_with_children(struct pgo_thread *thread, int64_t now);

bool pgo_watch_root_has_ended(struct pgo_watch *watch);
