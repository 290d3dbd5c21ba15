/* What /proc and process_vm_readv() tell of another process, without disturbing it. See proc(5).
 * Any of it may fail because the process has just ended. */
#pragma once

#include "base/vector.h"
#include "record/clock.h"

#include <stdbool.h>
#include <sys/types.h>

typedef PGO_VECTOR(pid_t) pgo_pids;

struct pgo_thread_state {
    char name[16];
    bool is_runnable, is_ending, has_ended;
    int64_t age;           /* in nanoseconds, to a hundredth of a second */
    unsigned thread_count; /* of its process */
    int processor;         /* where it ran last */
};

/* The file `name` of a thread, or NULL. The caller frees it. */
char *pgo_proc_read(pid_t tid, const char *name);

/* The number on the line of the thread's `status` that starts with `field`, or 0. */
uint64_t pgo_proc_status(pid_t tid, const char *field, unsigned base);

bool pgo_proc_has_handler(pid_t tid, int signal);

/* Appends the numbers in a folder, `task` or `fd`, to `ret`. */
void pgo_proc_list(pid_t pid, const char *folder_name, pgo_pids *ret);

/* The files of a thread that are read again and again, since opening one costs more than reading it. Each is
 * opened on first use, and then stays with this thread even if its id is reused. */
struct pgo_proc_files {
    pid_t tid;
    int clock, state, children;
};

static inline struct pgo_proc_files pgo_proc_files_of(pid_t tid) {
    return (struct pgo_proc_files){tid, -1, -1, -1};
}

void pgo_proc_files_deinit(struct pgo_proc_files *files);

/* Closes all but the clock. */
void pgo_proc_files_rest(struct pgo_proc_files *files);

struct pgo_thread_clock {
    int64_t nanoseconds; /* advances at the kernel's ticks, and when the thread leaves its processor */
    uint64_t turns;      /* how often it has been given a processor */
};

bool pgo_proc_read_clock(struct pgo_proc_files *files, struct pgo_thread_clock *ret);
bool pgo_proc_read_state(struct pgo_proc_files *files, struct pgo_thread_state *ret);
void pgo_proc_read_children(struct pgo_proc_files *files, pgo_pids *ret);

/* For a single look. */
bool pgo_proc_state(pid_t tid, struct pgo_thread_state *ret);

/* All `size` bytes, or false with errno set. */
bool pgo_proc_peek(pid_t tid, uint64_t address, void *bytes, size_t size);
