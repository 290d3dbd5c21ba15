/* Random instructions on random state, each run by the interpreter and single-stepped by the processor.
 * Whatever the interpreter claims to know must be what the processor got. Some inputs are declared unknown,
 * and hold other values for the interpreter, so that a dependence which it overlooks shows too.
 *
 * `instructions_test -m thorough` runs twenty times as many, and --seed picks others. */
#include "traced.h"

#include "record/interpreter/mxcsr.h"
#include "record/interpreter/run.h"
#include "record/interpreter/xsave.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    CASES = 30000,
    /* Two pages of each, so that instructions and operands can straddle them. */
    CODE_SIZE = 2 * PGO_PAGE_SIZE,
    DATA_SIZE = 2 * PGO_PAGE_SIZE,
    XSAVE_SIZE = 1 << 15,
    STATUS_FLAGS = 0x8d5,
    DIRECTION_FLAG = 0x400,
    VECTOR_COMPONENTS = 0xe7, /* x87, SSE, AVX and AVX-512 */
};

struct fixture {
    uint64_t random;
    uint8_t *code, *data; /* shared with the child, at the same addresses */
    struct traced child;
    struct user_regs_struct clean_registers;
    _Alignas(64) uint8_t xsave[XSAVE_SIZE];
    size_t xsave_size;
    struct pgo_machine *machine, *real;
    struct pgo_op_store store;
    struct pgo_code_cache *cache;
    struct pgo_full_instruction instruction;
    uint32_t tried[ZYDIS_MNEMONIC_MAX_VALUE + 1], computed[ZYDIS_MNEMONIC_MAX_VALUE + 1];
};

/* SplitMix64: GRand would be most of the test's time. */
static uint64_t next(struct fixture *f) {
    uint64_t value = f->random += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static unsigned below(struct fixture *f, unsigned limit) {
    return next(f) % limit;
}

/* Favours the values at which instructions behave differently. */
static uint64_t random_value(struct fixture *f) {
    union {
        double real;
        float pair[2];
        uint64_t bits;
    } number;
    switch (below(f, 8)) {
    case 0:
        return below(f, 3) - UINT64_C(1);
    case 1:
        return below(f, 70);
    case 2:
        return (UINT64_C(1) << ((8 << below(f, 4)) - 1)) - below(f, 2);
    case 3:
        number.real = (below(f, 2000) - 1000.0) / 7;
        return number.bits;
    case 4:
        number.pair[0] = (float)below(f, 100) / 3;
        number.pair[1] = (float)below(f, 100) / -4;
        return number.bits;
    case 5:
        return next(f) & 0x0101010101010101;
    default:
        return next(f);
    }
}

static void fill(struct fixture *f, void *bytes, size_t size) {
    for (size_t i = 0; i < size; i += 8)
        memcpy((uint8_t *)bytes + i, &(uint64_t){random_value(f)}, 8);
}

static size_t put_legacy_start(struct fixture *f, uint8_t *bytes) {
    static const uint8_t mandatory[] = {0x66, 0x66, 0xf2, 0xf3},
                         other[] = {0x2e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0x48};
    size_t length = 0;
    if (below(f, 8) == 0)
        bytes[length++] = other[below(f, sizeof other)];
    if (below(f, 2))
        bytes[length++] = mandatory[below(f, sizeof mandatory)];
    if (below(f, 2))
        bytes[length++] = 0x40 + below(f, 16);
    unsigned map = below(f, 8);
    if (map >= 3)
        bytes[length++] = 0x0f;
    if (map >= 6)
        bytes[length++] = map == 6 ? 0x38 : 0x3a;
    return length;
}

static void random_encoding(struct fixture *f, uint8_t bytes[static 24]) {
    for (int i = 0; i < 24; i += 8)
        memcpy(bytes + i, &(uint64_t){next(f)}, 8);
    unsigned kind = below(f, 4), opcode;
    uint8_t no_extra_register = below(f, 2) ? 0x78 : 0;
    if (kind == 0) {
        bytes[0] = 0xc4;
        bytes[1] = (bytes[1] & 0xe0) + 1 + below(f, 3);
        bytes[2] |= no_extra_register;
        opcode = 3;
    } else if (kind == 1) {
        bytes[0] = 0x62;
        bytes[1] = (bytes[1] & 0xf0) + 1 + below(f, 3);
        bytes[2] |= 4 | no_extra_register;
        bytes[3] = (bytes[3] & (below(f, 2) ? 0xff : 0x68)) | (no_extra_register & 8);
        opcode = 4;
    } else {
        opcode = put_legacy_start(f, bytes);
    }
    if (below(f, 3) == 0)
        bytes[opcode + 1] |= 0xc0;
}

static bool random_instruction(struct fixture *f, uint8_t *at) {
    uint8_t bytes[24];
    random_encoding(f, bytes);
    if (ZYAN_FAILED(pgo_instruction_decode(bytes, sizeof bytes, &f->instruction)))
        return false;
    /* The common opcodes would crowd out the others, but the basic ones have most of the code to test. */
    unsigned share = f->instruction.is.meta.isa_ext == ZYDIS_ISA_EXT_BASE ? 24 : 8;
    if (below(f, share + f->tried[f->instruction.is.mnemonic] / 4) >= share)
        return false;
    const ZydisDecodedOperand *memory = pgo_instruction_memory(&f->instruction);
    if (memory && f->instruction.is.raw.disp.size == 32) {
        int32_t near = (int32_t)below(f, 128) - 64;
        if (memory->mem.base == ZYDIS_REGISTER_RIP)
            near += (int32_t)(f->data + PGO_PAGE_SIZE - at);
        memcpy(bytes + f->instruction.is.raw.disp.offset, &near, sizeof near);
    }
    memcpy(at, bytes, f->instruction.is.length);
    return ZYAN_SUCCESS(pgo_instruction_decode(at, f->instruction.is.length, &f->instruction));
}

static unsigned long long *general(struct user_regs_struct *r, int number) {
    unsigned long long *all[] = {&r->rax, &r->rcx, &r->rdx, &r->rbx, &r->rsp, &r->rbp, &r->rsi, &r->rdi,
                                 &r->r8,  &r->r9,  &r->r10, &r->r11, &r->r12, &r->r13, &r->r14, &r->r15};
    return all[number];
}

/* Makes a memory operand land near the middle of the data. */
static void aim(struct fixture *f, const ZydisDecodedOperandMem *memory, struct user_regs_struct *registers) {
    int base = pgo_general_register(memory->base), index = pgo_general_register(memory->index);
    uint64_t address =
        (uint64_t)f->data + PGO_PAGE_SIZE + (below(f, 3) ? below(f, 3) * 64 : below(f, 128)) - 64;
    if (index >= 0)
        address -= (*general(registers, index) = below(f, 16)) * memory->scale;
    if (base >= 0)
        *general(registers, base) = address - memory->disp.value;
}

static void randomise_registers(struct fixture *f, const uint8_t *at) {
    struct user_regs_struct *registers = &f->child.registers;
    *registers = f->clean_registers;
    for (int i = 0; i < PGO_GENERAL_REGISTERS; i++)
        *general(registers, i) = random_value(f);
    if (f->instruction.is.meta.category == ZYDIS_CATEGORY_STRINGOP)
        registers->rcx = below(f, 20);
    for (int i = 0; i < f->instruction.is.operand_count; i++)
        if (f->instruction.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            aim(f, &f->instruction.operands[i].mem, registers);
    registers->rip = (uint64_t)at;
    registers->fs_base = 64;
    registers->gs_base = 128;
    registers->eflags &= ~(STATUS_FLAGS | DIRECTION_FLAG);
    registers->eflags |= (next(f) & STATUS_FLAGS) | (below(f, 4) ? 0 : DIRECTION_FLAG);
    g_assert_no_errno(ptrace(PTRACE_SETREGS, f->child.pid, NULL, registers));
}

static uint8_t *vector_part(struct fixture *f, int number, int offset) {
    const struct pgo_xsave_layout *layout = &f->machine->xsave_layout;
    if (number >= 16)
        return layout->upper_zmm ? f->xsave + layout->upper_zmm + 64 * (number - 16) + offset : NULL;
    if (offset >= 32)
        return layout->zmm_high ? f->xsave + layout->zmm_high + 32 * number + offset - 32 : NULL;
    if (offset >= 16)
        return layout->ymm_high ? f->xsave + layout->ymm_high + 16 * number + offset - 16 : NULL;
    return f->xsave + offsetof(struct user_fpregs_struct, xmm_space) + 16 * number + offset;
}

static void randomise_vectors(struct fixture *f) {
    const ZydisDecodedOperand *memory = pgo_instruction_memory(&f->instruction);
    int indices = memory ? pgo_vector_register(memory->mem.index) : -1;
    for (int number = 0; number < PGO_VECTORS; number++)
        for (int offset = 0; offset < PGO_VECTOR_SIZE && vector_part(f, number, offset); offset += 8) {
            uint64_t value = number == indices ? below(f, 40) - UINT64_C(20) : random_value(f);
            memcpy(vector_part(f, number, offset), &value, sizeof value);
        }
    if (f->machine->xsave_layout.masks)
        fill(f, f->xsave + f->machine->xsave_layout.masks, sizeof f->machine->masks);

    struct user_fpregs_struct *legacy = (void *)f->xsave;
    legacy->mxcsr = (next(f) & 0xe07f & (below(f, 2) ? next(f) : 0)) | _MM_MASK_MASK;
    if (below(f, 16) == 0)
        legacy->mxcsr &= ~(_MM_MASK_INVALID | _MM_MASK_INEXACT);
    legacy->cwd = (below(f, 16) ? 0x37f : 0x37a) | below(f, 4) << 10;
    legacy->swd = 2 << 11; /* the top of a stack of six */
    legacy->ftw = 0xfc;
    for (size_t i = 0; i < 8; i++)
        memcpy(&legacy->st_space[4 * i], &(long double){(below(f, 200) - 100.0L) / 9}, 10);
    g_assert_no_errno(
        ptrace(PTRACE_SETREGSET, f->child.pid, NT_X86_XSTATE, &(struct iovec){f->xsave, f->xsave_size}));
}

static void hide_vector_bytes(struct fixture *f, int number, bool is_low) {
    f->machine->unknown |= is_low ? PGO_PLACE_XMM(number) : PGO_PLACE_ABOVE_XMM(number);
    fill(f, f->machine->vectors[number] + (is_low ? 0 : 16), is_low ? 16 : 48);
}

static void hide_register(struct fixture *f, ZydisRegister name) {
    struct pgo_machine *machine = f->machine;
    int number = pgo_general_register(name);
    if (number >= 0) {
        machine->unknown |= PGO_PLACE_GENERAL(number);
        machine->registers[number] ^= 0x1010 | next(f) % 64;
    } else if (pgo_vector_register(name) >= 0) {
        hide_vector_bytes(f, pgo_vector_register(name), below(f, 2));
    } else if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MASK) {
        machine->unknown |= PGO_PLACE_MASK(ZydisRegisterGetId(name));
        machine->masks[ZydisRegisterGetId(name)] = next(f);
    }
}

/* Declares one thing unknown, and spoils the interpreter's copy of it. */
static void hide_something(struct fixture *f) {
    struct pgo_machine *machine = f->machine;
    const ZydisDecodedOperand *operand =
        &f->instruction.operands[below(f, MAX(1, f->instruction.is.operand_count))];
    g_assert_cmpint(pgo_need_vectors(machine), ==, PGO_STEP_NEXT);
    PGO_USE_OWN_MXCSR;
    unsigned choice = below(f, 8);
    if (choice == 0) {
        machine->flags.unknown = next(f) & PGO_ALL_FLAGS;
        machine->flags.values ^= machine->flags.unknown;
    } else if (choice == 1) {
        hide_register(f, ZYDIS_REGISTER_RAX + below(f, 8));
    } else if (choice == 2) {
        machine->unknown |= PGO_PLACE_X87;
        fill(f, machine->x87.st_space, sizeof machine->x87.st_space);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        hide_register(f, operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && below(f, 2)) {
        hide_register(f, below(f, 2) ? operand->mem.base : operand->mem.index);
    } else {
        uint64_t address = (uint64_t)f->data + PGO_PAGE_SIZE + below(f, 3) * 64 - 64 + below(f, 8);
        pgo_view_write(&machine->view, address, 8, &(uint64_t){next(f)});
        pgo_view_write(&machine->view, address, 8, NULL);
    }
}

static bool is_known(const struct pgo_machine *machine, pgo_places place) {
    return !(machine->unknown & place);
}

static const char *differing_vector_state(const struct pgo_machine *ours, const struct pgo_machine *real) {
    for (int i = 0; i < PGO_VECTORS; i++)
        if ((is_known(ours, PGO_PLACE_XMM(i)) && memcmp(ours->vectors[i], real->vectors[i], 16) != 0) ||
            (is_known(ours, PGO_PLACE_ABOVE_XMM(i)) &&
             memcmp(ours->vectors[i] + 16, real->vectors[i] + 16, 48) != 0))
            return "a vector";
    for (int i = 0; i < PGO_MASKS; i++)
        if (is_known(ours, PGO_PLACE_MASK(i)) && ours->masks[i] != real->masks[i])
            return "a mask";
    if (!is_known(ours, PGO_PLACE_X87))
        return NULL;
    for (size_t i = 0; i < 8; i++)
        if (memcmp(&ours->x87.st_space[4 * i], &real->x87.st_space[4 * i], 10) != 0)
            return "an x87 register";
    bool is_same =
        ours->x87.cwd == real->x87.cwd && ours->x87.swd == real->x87.swd && ours->x87.ftw == real->x87.ftw;
    return is_same ? NULL : "the x87 status";
}

/* Whether each known byte of the view's data is what the child now has. */
static bool memory_agrees(struct fixture *f, const uint8_t *before) {
    for (size_t start = 0; start < DATA_SIZE; start += PGO_PAGE_SIZE) {
        const struct pgo_view_page *page = pgo_view_page(&f->machine->view, (uint64_t)f->data + start);
        const uint8_t *ours = page->bytes ?: before + start, *real = f->data + start;
        if (memcmp(ours, real, PGO_PAGE_SIZE) == 0)
            continue;
        for (size_t i = 0; i < PGO_PAGE_SIZE; i++)
            if (ours[i] != real[i] && !(page->unknown && page->unknown[i]))
                return false;
    }
    return true;
}

static const char *difference(struct fixture *f, const uint8_t *data_before, uint32_t mxcsr) {
    const struct pgo_machine *ours = f->machine, *real = f->real;
    for (int i = 0; i < PGO_GENERAL_REGISTERS; i++)
        if (is_known(ours, PGO_PLACE_GENERAL(i)) && ours->registers[i] != real->registers[i])
            return ZydisRegisterGetString(ZYDIS_REGISTER_RAX + i);
    if (((ours->flags.values ^ real->flags.values) & PGO_ALL_FLAGS & ~ours->flags.unknown) ||
        ours->is_descending != real->is_descending)
        return "a flag";
    if ((mxcsr ^ real->x87.mxcsr) & ~(is_known(ours, PGO_PLACE_SSE_EXCEPTIONS) ? 0 : _MM_EXCEPT_MASK))
        return "MXCSR";
    return memory_agrees(f, data_before) ? differing_vector_state(ours, real) : "memory";
}

static void report(const struct fixture *f, const char *what) {
    char text[256];
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterFormatInstruction(&formatter, &f->instruction.is, f->instruction.operands,
                                    f->instruction.is.operand_count_visible, text, sizeof text,
                                    ZYDIS_RUNTIME_ADDRESS_NONE, NULL);
    fprintf(stderr, "%s: %s differs; bytes", text, what);
    for (int i = 0; i < f->instruction.is.length; i++)
        fprintf(stderr, " %02x", f->instruction.bytes[i]);
    fputc('\n', stderr);
    g_test_fail();
}

/* Returns the signal that the whole instruction ends with. */
static int step_processor(struct fixture *f) {
    uint64_t start = f->child.registers.rip;
    int signal;
    do
        signal = traced_step(&f->child);
    while (signal == SIGTRAP && f->child.registers.rip == start &&
           f->instruction.is.meta.category == ZYDIS_CATEGORY_STRINGOP);
    return signal;
}

/* Has the instruction run as compiled code, which needs its memory in the TLB. */
static void prepare_compiled(struct fixture *f, const uint8_t *at) {
    g_assert_nonnull(pgo_op_store_find(&f->store, f->machine, (uint64_t)at));
    pgo_op_store_compile(&f->store);
    g_assert_cmpint(pgo_view_write(&f->machine->view, (uint64_t)f->data, DATA_SIZE, f->data), ==,
                    PGO_STEP_NEXT);
    if (below(f, 2))
        g_assert_cmpint(pgo_need_vectors(f->machine), ==, PGO_STEP_NEXT);
}

static void try_case(struct fixture *f, uint8_t *at) {
    const ZydisDecodedInstruction *is = &f->instruction.is;
    fill(f, f->data + PGO_PAGE_SIZE - 256, 512);
    randomise_registers(f, at);
    randomise_vectors(f);
    uint8_t data_before[DATA_SIZE];
    memcpy(data_before, f->data, DATA_SIZE);

    PGO_USE_OWN_MXCSR;
    struct pgo_stopped_thread thread = traced_thread(&f->child);
    pgo_machine_start(f->machine, &thread);
    pgo_op_store_begin(&f->store, f->cache);
    if (below(f, 2))
        prepare_compiled(f, at);
    bool hides = below(f, 3) == 0;
    if (hides)
        hide_something(f);
    struct pgo_taken_branch branch;
    struct pgo_run run = {.address = (uint64_t)at,
                          .branches = &branch,
                          .max_branches = 1,
                          .min_branches = 1,
                          .max_instructions = 9};
    enum pgo_burst_end end = pgo_run(f->machine, &f->store, &run);
    f->tried[is->mnemonic]++;
    if (end != PGO_BURST_COMPLETE && run.address == (uint64_t)at)
        return;
    g_assert_cmpint(pgo_need_vectors(f->machine), ==, PGO_STEP_NEXT);
    uint32_t mxcsr = pgo_get_mxcsr(f->machine);

    /* The interpreter lets other faults pass, such as that of a misaligned operand. */
    int signal = step_processor(f);
    if (signal == SIGFPE && !hides && !f->machine->unknown)
        report(f, "trapping");
    if (signal != SIGTRAP)
        return;
    pgo_machine_start(f->real, &thread);
    g_assert_cmpint(pgo_need_vectors(f->real), ==, PGO_STEP_NEXT);
    const char *what =
        run.address != f->child.registers.rip ? "the next address" : difference(f, data_before, mxcsr);
    if (what)
        report(f, what);
    f->computed[is->mnemonic] += !hides && !f->machine->unknown;
}

static void start_child(struct fixture *f) {
    /* Low, so that 32-bit addresses reach it too. */
    f->code = mmap(NULL, CODE_SIZE + DATA_SIZE, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    g_assert_true(f->code != MAP_FAILED);
    f->data = f->code + CODE_SIZE;
    f->child.pid = fork();
    g_assert_no_errno(f->child.pid);
    if (f->child.pid == 0) {
        g_assert_no_errno(mprotect(f->code, CODE_SIZE, PROT_READ | PROT_EXEC));
        g_assert_no_errno(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        __builtin_trap();
    }
    g_assert_cmpint(traced_wait(&f->child), ==, SIGILL);
    g_assert_no_errno(ptrace(PTRACE_SETOPTIONS, f->child.pid, NULL, PTRACE_O_EXITKILL));
    f->clean_registers = f->child.registers;

    struct iovec area = {f->xsave, sizeof f->xsave};
    g_assert_true(traced_read_xsave(&f->child, &area));
    f->xsave_size = area.iov_len;
    /* Linux leaves the enabled components at byte 464. */
    f->xsave[sizeof(struct user_fpregs_struct)] |= f->xsave[464] & VECTOR_COMPONENTS;
}

/* Guards against passing by knowing nothing. */
static void check_coverage(const struct fixture *f) {
    static const ZydisMnemonic required[] = {
        ZYDIS_MNEMONIC_ADD,     ZYDIS_MNEMONIC_ADC,     ZYDIS_MNEMONIC_IDIV,  ZYDIS_MNEMONIC_BTS,
        ZYDIS_MNEMONIC_CALL,    ZYDIS_MNEMONIC_JLE,     ZYDIS_MNEMONIC_MOVSB, ZYDIS_MNEMONIC_FMUL,
        ZYDIS_MNEMONIC_CMPXCHG, ZYDIS_MNEMONIC_PCMPEQB, ZYDIS_MNEMONIC_DIVSD};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!f->computed[required[i]])
            g_test_fail_printf("%s was never computed", ZydisMnemonicGetString(required[i]));
    unsigned computed = 0;
    g_autoptr(GString) missing = g_string_new(NULL);
    for (int i = 0; i <= ZYDIS_MNEMONIC_MAX_VALUE; i++) {
        computed += f->computed[i] > 0;
        if (f->tried[i] && !f->computed[i])
            g_string_append_printf(missing, " %s", ZydisMnemonicGetString(i));
    }
    g_test_message("%u mnemonics were computed; not:%s", computed, missing->str);
    g_assert_cmpuint(computed, >, 400);
}

static void test_agrees_with_the_processor(void) {
    struct fixture *f = g_aligned_alloc0(1, sizeof *f, _Alignof(struct fixture));
    f->random = g_test_thorough() ? g_test_rand_int() : 1;
    stay_on_this_cpu();
    start_child(f);
    f->machine = pgo_machine_create();
    f->real = pgo_machine_create();
    f->cache = pgo_code_cache_create();
    pgo_op_store_init(&f->store);

    for (int cases = g_test_thorough() ? 20 * CASES : CASES; cases;) {
        uint8_t *at = f->code + PGO_PAGE_SIZE - (below(f, 4) ? 100 : below(f, 8));
        if (!random_instruction(f, at))
            continue;
        at[f->instruction.is.length] = 0xcc; /* int3 ends the burst */
        try_case(f, at);
        cases--;
    }
    check_coverage(f);

    traced_kill(&f->child);
    pgo_op_store_deinit(&f->store);
    pgo_code_cache_destroy(f->cache);
    pgo_machine_destroy(f->real);
    pgo_machine_destroy(f->machine);
    g_aligned_free(f);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/instructions/agree-with-the-processor", test_agrees_with_the_processor);
    return g_test_run();
}
