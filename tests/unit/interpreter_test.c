/* What ends a burst, what gets past unknown values, and the call chains. The "thread" is code in this process
 * that is only ever interpreted. */
#include "traced.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <xmmintrin.h>

enum { PAGE_BYTES = 4096, BRANCHES = 100 };

/* Defines code under a name. It starts with %rdi pointing to zeroed memory, and an argument in %rsi. */
#define CODE(name, text)         \
    extern const uint8_t name[]; \
    __asm__(".pushsection .text.interpreted, \"ax\"\n" #name ": " text "\n.popsection")

/* A loop that no rule takes for a spin-wait. */
#define WORK "; mov $1000, %ecx; 9: dec %ecx; jnz 9b; ud2"

struct fixture {
    struct pgo_interpreter *interpreter;
    struct pgo_code_cache *cache;
    struct pgo_burst_limits limits;
    bool compiles, is_code_fixed, has_no_xsave;
    uint64_t stack[1024], memory[1024];
};

static bool read_own_page(void *context, uint64_t address, uint8_t *bytes) {
    (void)context;
    return pgo_proc_peek(getpid(), address, bytes, PAGE_BYTES);
}

static bool read_initial_xsave(void *context, struct iovec *area) {
    const struct fixture *f = context;
    *(struct user_fpregs_struct *)area->iov_base =
        (struct user_fpregs_struct){.cwd = 0x37f, .mxcsr = _MM_MASK_MASK};
    area->iov_len = sizeof(struct user_fpregs_struct);
    return !f->has_no_xsave;
}

static bool is_code_fixed(void *context, uint64_t address) {
    (void)address;
    return ((const struct fixture *)context)->is_code_fixed;
}

static void set_up(struct fixture *f, const void *compiles) {
    f->compiles = compiles;
    f->interpreter = pgo_interpreter_create();
    f->cache = pgo_code_cache_create();
    f->limits.branches = BRANCHES;
}

static void tear_down(struct fixture *f, const void *data) {
    (void)data;
    pgo_interpreter_destroy(f->interpreter);
    pgo_code_cache_destroy(f->cache);
}

static struct pgo_burst run(struct fixture *f, const void *code, const void *argument) {
    struct user_regs_struct registers = {.rip = (uint64_t)code,
                                         .rsp = (uint64_t)&f->stack[512],
                                         .rbp = (uint64_t)&f->stack[520],
                                         .rdi = (uint64_t)f->memory,
                                         .rsi = (uint64_t)argument};
    struct pgo_stopped_thread thread = {&registers, f, read_own_page, read_initial_xsave, is_code_fixed};
    struct pgo_burst burst = pgo_interpreter_run(f->interpreter, f->cache, &thread, f->limits);
    if (!f->compiles)
        return burst;
    pgo_interpreter_compile(f->interpreter);
    return pgo_interpreter_run(f->interpreter, f->cache, &thread, f->limits);
}

/* The `text` is interpreted with `argument`, and must end for that reason after so many branches. */
#define EXPECT_WITH(argument, name, reason, count, text)                 \
    do {                                                                 \
        CODE(name, text);                                                \
        check(run(f, name, argument), #name, PGO_BURST_##reason, count); \
    } while (0)
#define EXPECT(...) EXPECT_WITH(NULL, __VA_ARGS__)

static void check(struct pgo_burst burst, const char *name, enum pgo_burst_end end, uint32_t count) {
    if (burst.end != end || burst.branch_count != count)
        g_test_fail_printf("%s: %s after %u branches", name, pgo_burst_end_name(burst.end),
                           burst.branch_count);
}

static void test_ends(struct fixture *f, const void *data) {
    (void)data;
    EXPECT(calls_kernel, SYSTEM_CALL, 1, "jmp 1f; nop; 1: syscall");
    EXPECT(reads_null, FAULT, 0, "mov (%rsi), %eax" WORK);
    EXPECT(jumps_to_null, FAULT, 1, "jmp *%rsi");
    EXPECT(divides_by_zero, FAULT, 0, "div %esi" WORK);
    EXPECT(overflows_division, FAULT, 0, "mov $1, %eax; ror %rax; cqo; mov $-1, %rcx; idiv %rcx" WORK);
    EXPECT(traps_on_nan, FAULT, 0, "movl $0x1f00, (%rdi); ldmxcsr (%rdi); divsd %xmm0, %xmm0" WORK);
    EXPECT(restores_vectors, UNSUPPORTED, 0, "fxrstor (%rdi)" WORK);
    EXPECT(sets_segment, UNSUPPORTED, 0, "mov %eax, %fs" WORK);
    EXPECT(fills_all_memory, TOO_LONG, 0, "mov $-1, %rcx; rep stosb" WORK);
    EXPECT(scans_and_scans, TOO_LONG, 32,
           "mov %rdi, %rsi; 1: mov %rsi, %rdi; mov $4096, %ecx; repe scasb; jmp 1b");
    EXPECT(runs_straight, SYSTEM_CALL, 0, "mov %rdi, %rsi; .rept 8000; lodsb; .endr; syscall");
    EXPECT(seldom_branches, TOO_LONG, 25, "1: .fill 1000, 1, 0x90; jmp 1b");
    f->has_no_xsave = true;
    EXPECT(needs_vectors, UNSUPPORTED, 0, "addsd %xmm0, %xmm1" WORK);
}

static void test_clock(struct fixture *f, const void *data) {
    (void)data;
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!vdso) {
        g_test_skip("there is no vDSO");
        return;
    }
    EXPECT_WITH(dlsym(vdso, "__vdso_time"), asks_time, CLOCK, 1, "call *%rsi" WORK);
    dlclose(vdso);
}

static void test_unknown_values(struct fixture *f, const void *data) {
    (void)data;
    EXPECT(ignores_time, COMPLETE, BRANCHES, "rdtsc; push %rax; add %rdx, (%rdi); pop %rbx" WORK);
    EXPECT(tests_time, UNKNOWN_BRANCH, 0, "rdtsc; test $1, %al; jz 1f; 1:" WORK);
    EXPECT(jumps_by_time, UNKNOWN_BRANCH, 0, "rdtsc; jmp *%rax");
    EXPECT(tests_undefined_flag, UNKNOWN_BRANCH, 0, "imul %eax, %eax; jz 1f; 1:" WORK);
    EXPECT(tests_stored_time, UNKNOWN_BRANCH, 0, "rdtsc; mov %al, 3(%rdi); cmpl $0, (%rdi); jz 1f; 1:" WORK);
    EXPECT(tests_next_byte, COMPLETE, BRANCHES, "rdtsc; mov %al, 4(%rdi); cmpl $0, (%rdi); jz 1f; 1:" WORK);
    EXPECT(overwrites_time, COMPLETE, BRANCHES,
           "rdtsc; mov %al, (%rdi); xor %eax, %eax; mov %al, (%rdi);"
           "cmp %al, (%rdi); jz 1f; 1:" WORK);
    EXPECT(tests_time_in_vector, UNKNOWN_BRANCH, 0,
           "rdtsc; cvtsi2sd %eax, %xmm0; addsd %xmm0, %xmm1; comisd %xmm1, %xmm2; ja 1f; 1:" WORK);
    EXPECT(loads_by_time, COMPLETE, BRANCHES, "rdtsc; mov (%rdi, %rax), %ebx" WORK);
    EXPECT(stores_by_time, UNKNOWN_ADDRESS, 0, "rdtsc; mov %ebx, (%rdi, %rax)" WORK);
    g_assert_cmpuint(f->memory[0], ==, 0);
}

static void test_spin_waits(struct fixture *f, const void *data) {
    (void)data;
    EXPECT(pauses, SPIN_WAIT, 0, "1: pause; cmpl $0, (%rdi); jz 1b");
    EXPECT(polls, SPIN_WAIT, 2, "jmp 1f; nop; 1: mov (%rdi), %eax; test %eax, %eax; jz 1b");
    EXPECT(polls_and_counts, SPIN_WAIT, 1, "1: inc %rbx; cmpl $0, (%rdi); jnz 2f; jmp 1b; 2:");
    EXPECT(polls_in_call, SPIN_WAIT, 3, "1: call 2f; jz 1b; 2: cmpl $0, (%rdi); ret");
    EXPECT(tries_lock, SPIN_WAIT, 1,
           "movl $1, (%rdi); 1: mov $1, %eax; xchg %eax, (%rdi); test %eax, %eax; jnz 1b");
    EXPECT(polls_for_a_while, COMPLETE, BRANCHES,
           "1: inc %ebx; cmp $9999, %ebx; je 2f; cmpl $0, (%rdi); jz 1b; 2:");
    EXPECT(counts_in_memory, COMPLETE, BRANCHES, "1: incl (%rdi); cmpl $9999, (%rdi); jne 1b");
    EXPECT(scans_memory, COMPLETE, BRANCHES, "1: inc %rdi; cmpb $0, (%rdi); jz 1b");
    EXPECT(counts_in_vector, COMPLETE, BRANCHES,
           "pcmpeqd %xmm1, %xmm1; 1: paddd %xmm1, %xmm0; movd %xmm0, %eax; test %eax, %eax; mov $0, %eax; "
           "jnz 1b");
    EXPECT(never_ends, COMPLETE, BRANCHES, "1: inc %eax; jmp 1b");
}

static void test_equal_work(struct fixture *f, const void *data) {
    (void)data;
    f->limits = (struct pgo_burst_limits){.branches = BRANCHES, .min_branches = 10, .instructions = 60};
    EXPECT(has_enough_work, COMPLETE, 20, "1: nop; nop; jmp 1b");
    EXPECT(has_enough_branches, COMPLETE, 10, "1: .fill 30, 1, 0x90; jmp 1b");
}

/* Without tail calls, as under the sanitizers, each handler that compiled code leaves for takes up stack. */
static void test_long_burst(struct fixture *f, const void *data) {
    (void)data;
    f->limits.branches = 100000;
    EXPECT(uses_stubs, COMPLETE, 100000, "1: .rept 8; addsd (%rdi), %xmm0; bswap %eax; .endr; jmp 1b");
}

static void test_changed_code(struct fixture *f, const void *data) {
    (void)data;
    uint8_t *code = mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(code != MAP_FAILED);
    /* A jump, whose distance is on the second page. */
    uint8_t *jump = code + PAGE_BYTES - 1;
    jump[0] = 0xeb;
    f->limits.branches = 1;
    for (int distance = 1; distance < 4; distance++) {
        jump[1] = distance;
        g_assert_cmphex(run(f, jump, NULL).branches->to, ==, (uint64_t)jump + 2 + distance);
    }

    f->is_code_fixed = true;
    g_assert_cmpuint(run(f, jump, NULL).pages, ==, 2);
    g_assert_cmpuint(run(f, jump, NULL).pages, ==, 0);
    jump[1] = 9;
    pgo_code_cache_invalidate(f->cache, (uint64_t)jump + 1, (uint64_t)jump + 2);
    struct pgo_burst burst = run(f, jump, NULL);
    g_assert_cmpuint(burst.pages, ==, 1);
    g_assert_cmphex(burst.branches->to, ==, (uint64_t)jump + 2 + 9);

    f->limits.branches = BRANCHES;
    EXPECT_WITH(code, writes_then_runs, CHANGED_CODE, 1, "movb $0xc3, (%rsi); jmp *%rsi");
    EXPECT(patches_itself, CHANGED_CODE, 0, "movb $0x90, 1f(%rip); 1: ret");
    munmap(code, 2 * PAGE_BYTES);
}

/* Pages with the same contents share their decoded code. */
static void test_moved_code(struct fixture *f, const void *data) {
    (void)data;
    static const uint8_t jump_to_own_end[] = {0x48, 0x8d, 0x05, 2, 0, 0, 0, 0xff, 0xe0}; /* lea; jmp *%rax */
    static _Alignas(PAGE_BYTES) uint8_t pages[2][PAGE_BYTES];
    f->limits.branches = 1;
    for (int i = 0; i < 2; i++) {
        memcpy(pages[i], jump_to_own_end, sizeof jump_to_own_end);
        g_assert_cmphex(run(f, pages[i], NULL).branches->to, ==, (uint64_t)pages[i] + sizeof jump_to_own_end);
    }
}

/* Ever new code, as from a JIT compiler, fills the store. */
static void test_endless_new_code(struct fixture *f, const void *data) {
    (void)data;
    static _Alignas(PAGE_BYTES) uint8_t page[PAGE_BYTES] = {0xe9};
    f->limits.branches = 1;
    for (uint32_t distance = 0; distance < 20000; distance++) {
        memcpy(page + 1, &distance, sizeof distance);
        g_assert_cmphex(run(f, page, NULL).branches->to, ==, (uint64_t)page + 5 + distance);
    }
}

/* It starts in a leaf with no frame pointer, and later abandons two calls as longjmp would. */
CODE(leaf, "jmp 1f; nop; 1: ret");
CODE(middle, "mov %rsp, %rbx; call 1f; in_middle: ud2;"
             "1: xor %ebp, %ebp; call 2f; in_inner: ud2;"
             "2: mov %rbx, %rsp; jmp 3f; nop; 3: syscall");
extern const uint8_t in_middle[], in_inner[];

static void check_chain(const struct pgo_burst *burst, uint32_t branch, const uint64_t *expected) {
    for (uint32_t frame = burst->branches[branch].frame; frame != PGO_NO_FRAME;
         frame = burst->frames[frame].caller)
        g_assert_cmphex(burst->frames[frame].return_address, ==, *expected++);
    g_assert_cmphex(*expected, ==, 0);
}

static void test_call_chains(struct fixture *f, const void *data) {
    (void)data;
    enum { OUTER = 0x1111, OUTERMOST = 0x2222 };
    f->stack[512] = (uint64_t)middle;
    f->stack[520] = (uint64_t)&f->stack[530];
    f->stack[521] = OUTER;
    f->stack[531] = OUTERMOST;
    f->limits.frames = 10;
    struct pgo_burst burst = run(f, leaf, NULL);
    g_assert_cmpuint(burst.branch_count, ==, 5);
    check_chain(&burst, 0, (uint64_t[]){(uint64_t)middle, OUTER, OUTERMOST, 0});
    check_chain(&burst, 1, (uint64_t[]){OUTER, OUTERMOST, 0});
    check_chain(&burst, 2, (uint64_t[]){(uint64_t)in_middle, OUTER, OUTERMOST, 0});
    check_chain(&burst, 3, (uint64_t[]){(uint64_t)in_inner, (uint64_t)in_middle, OUTER, OUTERMOST, 0});
    check_chain(&burst, 4, (uint64_t[]){OUTER, OUTERMOST, 0});

    f->limits.frames = 1;
    burst = run(f, leaf, NULL);
    check_chain(&burst, 1, (uint64_t[]){OUTER, 0});
}

static void test_keeps_own_rounding(struct fixture *f, const void *data) {
    (void)data;
    unsigned before = _mm_getcsr() & ~_MM_EXCEPT_MASK;
    EXPECT(rounds_down, COMPLETE, BRANCHES, "movl $0x3f80, (%rdi); ldmxcsr (%rdi); addsd %xmm0, %xmm0" WORK);
    g_assert_cmphex(_mm_getcsr() & ~_MM_EXCEPT_MASK, ==, before);
}

/* As under systemd's MemoryDenyWriteExecute. It cannot be undone, so this test comes last. */
static void test_without_generated_code(struct fixture *f, const void *data) {
    (void)data;
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0)) {
        g_test_skip("the kernel cannot refuse generated code");
        return;
    }
    EXPECT(compares_floats, UNKNOWN_BRANCH, 0, "comisd %xmm0, %xmm1; ja 1f; 1:" WORK);
    pgo_interpreter_compile(f->interpreter);
    EXPECT(ignores_floats, COMPLETE, BRANCHES, "addsd %xmm0, %xmm1" WORK);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
#define ADD(name, test) g_test_add("/interpreter/" name, struct fixture, NULL, set_up, test, tear_down)
#define ADD_COMPILED(name, test) \
    g_test_add("/interpreter/compiled-" name, struct fixture, "yes", set_up, test, tear_down)
    ADD("ends", test_ends);
    ADD_COMPILED("ends", test_ends);
    ADD_COMPILED("long-burst", test_long_burst);
    ADD_COMPILED("unknown-values", test_unknown_values);
    ADD_COMPILED("spin-waits", test_spin_waits);
    ADD_COMPILED("equal-work", test_equal_work);
    ADD("clock", test_clock);
    ADD("unknown-values", test_unknown_values);
    ADD("spin-waits", test_spin_waits);
    ADD("equal-work", test_equal_work);
    ADD("changed-code", test_changed_code);
    ADD("moved-code", test_moved_code);
    ADD("endless-new-code", test_endless_new_code);
    ADD("call-chains", test_call_chains);
    ADD("keeps-own-rounding", test_keeps_own_rounding);
    ADD("without-generated-code", test_without_generated_code);
    return g_test_run();
}
