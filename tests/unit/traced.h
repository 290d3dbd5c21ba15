/* A child of the test, which it traces: the processor's side of a comparison with the interpreter. */
#pragma once

#include "record/hold.h"
#include "record/interpreter/interpreter.h"
#include "record/proc.h"

#include <elf.h>
#include <glib.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

struct traced {
    pid_t pid;
    struct user_regs_struct registers;
};

/* A step takes half as long when the two processes share a CPU. Children inherit the choice. */
static inline void stay_on_this_cpu(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

/* Waits for the next stop, and reads the registers. Returns its signal, or 0 if the child has ended. */
static inline int traced_wait(struct traced *child) {
    int status;
    g_assert_cmpint(waitpid(child->pid, &status, 0), ==, child->pid);
    if (!WIFSTOPPED(status))
        return 0;
    g_assert_no_errno(ptrace(PTRACE_GETREGS, child->pid, NULL, &child->registers));
    return WSTOPSIG(status);
}

static inline int traced_step(struct traced *child) {
    g_assert_no_errno(ptrace(PTRACE_SINGLESTEP, child->pid, NULL, NULL));
    return traced_wait(child);
}

static inline void traced_kill(struct traced *child) {
    kill(child->pid, SIGKILL);
    while (traced_wait(child))
        continue;
}

static inline bool traced_read_page(void *context, uint64_t address, uint8_t *bytes) {
    const struct traced *child = context;
    return pgo_proc_peek(child->pid, address, bytes, PAGE_SIZE);
}

static inline bool traced_read_xsave(void *context, struct iovec *area) {
    const struct traced *child = context;
    return pgo_hold_read_vectors(child->pid, area);
}

static inline struct pgo_stopped_thread traced_thread(struct traced *child) {
    return (struct pgo_stopped_thread){&child->registers, child, traced_read_page, traced_read_xsave, NULL};
}
