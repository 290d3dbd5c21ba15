/* Predicts the branches that a stopped x86-64 thread will take next, by interpreting its code on a private
 * view of its memory. The thread is only ever read.
 *
 * A value that cannot be computed is tracked as unknown, and a burst ends at the first branch that depends
 * on one. So every branch is one that the thread will take, unless another thread, another process or a
 * signal handler first changes what it reads, or it faults on a page's protection or an operand's alignment.
 * One thread uses an interpreter or a cache at a time. */
#pragma once

#include "base/guard.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>
#include <sys/user.h>

/* Which of an interpreter's decoded code lies where in one address space. */
struct pgo_code_cache;
struct pgo_code_cache *pgo_code_cache_create(void);
void pgo_code_cache_destroy(struct pgo_code_cache *cache);
PGO_DEFINE_OWNED(pgo_code_cache)

/* Says that the code from `start` up to `end` may have changed. It is compared with memory before its next
 * use, and decoded again only if it differs, so a needless call costs little. */
void pgo_code_cache_invalidate(struct pgo_code_cache *cache, uint64_t start, uint64_t end);

/* A thread that is stopped in 64-bit user code, and not within a system call. It must stay stopped during
 * the burst. Each callback receives `context`. */
struct pgo_stopped_thread {
    const struct user_regs_struct *registers;
    void *context;

    /* Copies the 4096 bytes of the page that starts at `address`, or returns false. */
    bool (*read_page)(void *context, uint64_t address, uint8_t *bytes);

    /* Fills `area` as PTRACE_GETREGSET does for NT_X86_XSTATE or NT_PRFPREG, and sets its length; or returns
     * false, which ends the burst. Called at most once, when the burst first needs a vector or x87 register.
     */
    bool (*read_xsave)(void *context, struct iovec *area);

    /* Whether the code at `address` can only change with a call of pgo_code_cache_invalidate(). Other code,
     * such as a JIT compiler's, is compared with memory in each burst, at the price of a read per page.
     * Asked once per page and burst. NULL means never. */
    bool (*is_code_fixed)(void *context, uint64_t address);
};

struct pgo_burst_limits {
    uint32_t branches; /* taken ones; at least 1 */
    /* Unless `min_branches` is 0, a burst is also complete once it has reached both of these. */
    uint32_t min_branches, instructions;
    uint32_t frames; /* how far call chains reach above the burst's own calls; 0 for no chains */
};

enum pgo_branch_kind {
    PGO_BRANCH_CONDITIONAL,
    PGO_BRANCH_JUMP,
    PGO_BRANCH_INDIRECT_JUMP,
    PGO_BRANCH_CALL,
    PGO_BRANCH_INDIRECT_CALL,
    PGO_BRANCH_RETURN,
};

#define PGO_NO_FRAME UINT32_MAX

struct pgo_taken_branch {
    uint64_t from, to;
    uint64_t stack_pointer; /* after the branch; 0 if unknown */
    uint32_t instructions;  /* since the start of the burst, with this one */
    uint32_t frame;         /* the innermost call that is open after the branch, or PGO_NO_FRAME */
    uint8_t kind;           /* an enum pgo_branch_kind */
    uint8_t size;           /* of the instruction */
};

/* The call chain at a branch is its `to`, and then the return addresses from its `frame` outwards. Calls
 * that are made or that return within the burst are exact; older ones come from frame pointers. */
struct pgo_call_frame {
    uint64_t return_address;
    uint32_t caller; /* a frame, or PGO_NO_FRAME */
};

enum pgo_burst_end {
    PGO_BURST_COMPLETE,        /* it has the branches asked for */
    PGO_BURST_SYSTEM_CALL,     /* or another trap */
    PGO_BURST_SPIN_WAIT,       /* a pause, or a loop that only another thread can end */
    PGO_BURST_UNKNOWN_BRANCH,  /* its condition or target is unknown */
    PGO_BURST_UNKNOWN_ADDRESS, /* a store could have gone anywhere */
    PGO_BURST_CLOCK,           /* the vDSO, whose data the kernel changes as time passes */
    PGO_BURST_UNSUPPORTED,     /* an instruction whose effects cannot be bounded */
    PGO_BURST_FAULT,           /* such as unreadable memory, or a division by zero */
    PGO_BURST_CHANGED_CODE,    /* the thread writes to code */
    PGO_BURST_TOO_LONG,        /* over 256 instructions for each branch needed, or too much memory */
    PGO_BURST_END_COUNT,
};

/* A few lower-case words, such as "system call". */
const char *pgo_burst_end_name(enum pgo_burst_end end);

struct pgo_burst {
    const struct pgo_taken_branch *branches; /* oldest first */
    const struct pgo_call_frame *frames;
    uint32_t branch_count;
    uint32_t instructions; /* in all */
    uint32_t pages;        /* read from the thread */
    enum pgo_burst_end end;
    uint64_t end_address; /* of the first instruction that was not interpreted */
};

/* Working memory, which serves any number of threads and address spaces in turn. */
struct pgo_interpreter;
struct pgo_interpreter *pgo_interpreter_create(void);
void pgo_interpreter_destroy(struct pgo_interpreter *interpreter);
PGO_DEFINE_OWNED(pgo_interpreter)

/* Looks ahead of `thread`, whose address space `cache` belongs to. The burst's arrays last until the
 * interpreter's next run. */
struct pgo_burst pgo_interpreter_run(struct pgo_interpreter *interpreter, struct pgo_code_cache *cache,
                                     const struct pgo_stopped_thread *thread, struct pgo_burst_limits limits);

/* Makes the code that earlier bursts met for the first time faster in later ones. Call it while no thread is
 * kept waiting. */
void pgo_interpreter_compile(struct pgo_interpreter *interpreter);
