/* Takes the input for a thread: its registers, and then memory that repeats all over the address space.
 * Handlers and compiled code must predict the same branches, and neither may fault. */
#include "record/interpreter/interpreter.h"
#include "support/fuzz.h"

#include <string.h>

enum { BRANCHES = 24, FRAMES = 8 };

static const uint64_t code_address = 0x400000, lowest_address = 0x10000;

/* The start of the input. */
struct state {
    uint64_t rax, rcx, rdx, rsi, rdi, rbp;
    uint16_t flags, mxcsr, x87_control;
    uint16_t code_offset; /* in its page, so that instructions can straddle two */
};

struct thread {
    struct state state;
    const uint8_t *memory;
    size_t size;
};

static uint64_t entry_of(const struct thread *thread) {
    return code_address + thread->state.code_offset % PAGE_SIZE;
}

static void fill(const struct thread *thread, uint64_t address, uint8_t *bytes, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done - entry_of(thread)) % thread->size;
        part = MIN(size - done, thread->size - offset);
        memcpy(bytes + done, thread->memory + offset, part);
    }
}

static bool read_page(void *context, uint64_t address, uint8_t *bytes) {
    fill(context, address, bytes, PAGE_SIZE);
    return address >= lowest_address;
}

static bool read_xsave(void *context, struct iovec *area) {
    const struct thread *thread = context;
    fill(thread, 0, area->iov_base, area->iov_len);
    struct user_fpregs_struct *legacy = area->iov_base;
    legacy->mxcsr = thread->state.mxcsr;
    legacy->cwd = thread->state.x87_control;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct pgo_interpreter *interpreter;
    if (size <= sizeof(struct state))
        return 0;
    interpreter = interpreter ?: pgo_interpreter_create();
    struct thread thread = {.memory = bytes + sizeof thread.state, .size = size - sizeof thread.state};
    const struct state *state = memcpy(&thread.state, bytes, sizeof thread.state);
    const struct user_regs_struct registers = {
        .rip = entry_of(&thread),
        .rsp = UINT64_C(0x7ffc00000000),
        .rax = state->rax,
        .rcx = state->rcx,
        .rdx = state->rdx,
        .rsi = state->rsi,
        .rdi = state->rdi,
        .rbp = state->rbp,
        .eflags = state->flags,
    };
    const struct pgo_stopped_thread stopped = {&registers, &thread, read_page, read_xsave, NULL};
    const struct pgo_burst_limits limits = {.branches = BRANCHES, .frames = FRAMES};
    PGO_OWNED(pgo_code_cache) *cache = pgo_code_cache_create();

    const struct pgo_burst first = pgo_interpreter_run(interpreter, cache, &stopped, limits);
    g_autofree struct pgo_taken_branch *expected =
        g_memdup2(first.branches, first.branch_count * sizeof *expected);
    pgo_interpreter_compile(interpreter);
    const struct pgo_burst second = pgo_interpreter_run(interpreter, cache, &stopped, limits);

    /* Either may give up sooner on an unknown flag. */
    for (uint32_t i = 0; i < MIN(first.branch_count, second.branch_count); i++) {
        g_assert_cmphex(second.branches[i].from, ==, expected[i].from);
        g_assert_cmphex(second.branches[i].to, ==, expected[i].to);
        g_assert_cmpuint(second.branches[i].instructions, ==, expected[i].instructions);
    }
    return 0;
}
