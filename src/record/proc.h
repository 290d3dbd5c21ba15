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

bool pgo_proc_state(pid_t tid, struct pgo_thread_state *ret);

/* Each appends to `ret`. */
void pgo_proc_threads(pid_t pid, pgo_pids *ret);
void pgo_proc_children(pid_t tid, pgo_pids *ret);

/* A descriptor for the thread's CPU clock, or -1. It stays with this thread even if its id is reused. */
int pgo_proc_open_clock(pid_t tid);

struct pgo_thread_clock {
    int64_t nanoseconds; /* advances at the kernel's ticks, and when the thread leaves its processor */
    uint64_t turns;      /* how often it has been given a processor */
};

bool pgo_proc_read_clock(int clock, struct pgo_thread_clock *ret);

/* All `size` bytes, or false with errno set. */
bool pgo_proc_peek(pid_t tid, uint64_t address, void *bytes, size_t size);
