/* The interpreted thread's state, and the decoded operations that act on it. */
#pragma once

#include "record/interpreter/flags.h"
#include "record/interpreter/view.h"

enum pgo_register {
    PGO_RAX,
    PGO_RCX,
    PGO_RDX,
    PGO_RBX,
    PGO_RSP,
    PGO_RBP,
    PGO_RSI,
    PGO_RDI,
    PGO_R8,
    PGO_R9,
    PGO_R10,
    PGO_R11,
    PGO_R12,
    PGO_R13,
    PGO_R14,
    PGO_R15,
    /* These let every address be base + index * scale + displacement, and are never unknown. */
    PGO_ZERO,
    PGO_CODE_BASE, /* where the running page of code is mapped */
    PGO_FS_BASE,
    PGO_GS_BASE,
    PGO_SCRATCH,
    PGO_REGISTERS,
};

enum {
    PGO_GENERAL_REGISTERS = PGO_R15 + 1,
    PGO_VECTORS = 32,
    PGO_VECTOR_SIZE = 64,
    PGO_XMM_SIZE = 16,
    PGO_MASKS = 8
};

/* A set of the registers that may be unknown. */
typedef unsigned __int128 pgo_places;
#define PGO_PLACE_GENERAL(number) ((pgo_places)1 << (number))
#define PGO_PLACE_MASK(number) ((pgo_places)1 << (16 + (number)))
#define PGO_PLACE_X87 ((pgo_places)1 << 24)
#define PGO_PLACE_SSE_EXCEPTIONS ((pgo_places)1 << 25)
#define PGO_PLACE_XMM(number) ((pgo_places)1 << (32 + (number)))
#define PGO_PLACE_ABOVE_XMM(number) ((pgo_places)1 << (64 + (number)))
#define PGO_PLACES_GENERAL (PGO_PLACE_MASK(0) - 1)

/* Where the parts of an XSAVE area lie on this processor; 0 for those that it lacks. */
struct pgo_xsave_layout {
    uint32_t ymm_high, masks, zmm_high, upper_zmm;
};

struct pgo_machine {
    uint64_t registers[PGO_REGISTERS]; /* first, for short offsets in compiled code */
    uint64_t target;
    struct pgo_run *run;
    struct pgo_flags flags;
    bool is_descending;   /* the direction flag */
    uint32_t string_work; /* that repeated string instructions have done in this burst */
    pgo_places unknown;
    _Alignas(PGO_VECTOR_SIZE) uint8_t operand[PGO_MAX_ACCESS]; /* stands in for memory in native stubs */

    /* These are read from the thread on first use. */
    bool has_vectors;
    uint32_t trapping_exceptions; /* those that the thread's MXCSR does not mask, as its flag bits */
    uint64_t masks[PGO_MASKS];
    _Alignas(PGO_VECTOR_SIZE) uint8_t vectors[PGO_VECTORS][PGO_VECTOR_SIZE];
    struct user_fpregs_struct x87;
    struct pgo_xsave_layout xsave_layout;

    struct pgo_memory_view view;
};

struct pgo_machine *pgo_machine_create(void);
void pgo_machine_destroy(struct pgo_machine *machine);

/* Takes on the state of `thread`, which it borrows until the next call. */
void pgo_machine_start(struct pgo_machine *machine, const struct pgo_stopped_thread *thread);

struct pgo_op;

struct pgo_halt {
    const struct pgo_op *op;
    enum pgo_op_step step;
};

/* Runs `op` and those after it, up to one whose step is not PGO_STEP_NEXT. It takes the registers to be
 * known, but checks the flags and memory. */
typedef struct pgo_halt pgo_handler(struct pgo_machine *machine, const struct pgo_op *op);

struct pgo_resumption {
    pgo_handler *run;
    const struct pgo_op *op;
};

/* Accounts for a halt in the machine's run, and says what to call next. */
struct pgo_resumption pgo_resume(struct pgo_machine *machine, struct pgo_halt halt);

/* The operations that have templates. */
enum pgo_op_kind {
    PGO_OP_OTHER,
    PGO_OP_HALT, /* always, as an unconditional branch does */
    PGO_OP_NOTHING,
    PGO_OP_MOVE,
    PGO_OP_ZERO_EXTEND, /* from `variant` bytes */
    PGO_OP_SIGN_EXTEND,
    PGO_OP_LOAD_ADDRESS,
    PGO_OP_PUSH,
    PGO_OP_POP,
    PGO_OP_MOVE_XMM,
    PGO_OP_ARITHMETIC, /* `variant` is an enum pgo_operation */
    PGO_OP_MULTIPLY,
    PGO_OP_SCALE,   /* by the immediate */
    PGO_OP_MOVE_IF, /* `variant` is the condition */
    PGO_OP_SET_IF,
    PGO_OP_JUMP_IF, /* `source` is the condition */
};

/* One instruction, in a form that does not depend on where its page is mapped. */
struct pgo_op {
    pgo_handler *run;
    union {
        int64_t immediate;
        const struct pgo_native_stub *stub;
        struct {              /* of one that leads elsewhere */
            int32_t distance; /* from its end; or, for a return, what else it pops */
            uint32_t link;    /* the operation that it last led to */
        };
    };
    uint32_t key; /* its page's identifier, times the page size, plus its offset */
    int32_t displacement;
    uint8_t base, index, scale;
    uint8_t target, source; /* registers */
    uint8_t variant;        /* the handler's own; for a branch, its kind */
    uint8_t size : 4;       /* of the operands */
    uint8_t length : 4;     /* 0 if it is no instruction */
    uint8_t kind : 6, form : 2;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared. */

/* Defines a handler from an expression in `machine` and `op`. Each ends in a jump of its own to the next. */
#define PGO_HANDLER(name, expression)                                                   \
    static struct pgo_halt name(struct pgo_machine *machine, const struct pgo_op *op) { \
        enum pgo_op_step step = (expression);                                           \
        if (step != PGO_STEP_NEXT)                                                      \
            return (struct pgo_halt){op, step};                                         \
        return op[1].run(machine, op + 1);                                              \
    }

/* Defines an array of handlers, by size in bytes, which call `body(machine, op, size, ...)`. */
#define PGO_SIZED_HANDLERS(name, body, ...)                    \
    PGO_HANDLER(name##_1, body(machine, op, 1, ##__VA_ARGS__)) \
    PGO_HANDLER(name##_2, body(machine, op, 2, ##__VA_ARGS__)) \
    PGO_HANDLER(name##_4, body(machine, op, 4, ##__VA_ARGS__)) \
    PGO_HANDLER(name##_8, body(machine, op, 8, ##__VA_ARGS__)) \
    static pgo_handler *const name[] = {[1] = name##_1, [2] = name##_2, [4] = name##_4, [8] = name##_8};

/* NOLINTEND(bugprone-macro-parentheses) */

/* Where an instruction's two operands are. An immediate counts as a register. */
enum pgo_form { PGO_IN_REGISTERS, PGO_FROM_MEMORY, PGO_TO_MEMORY, PGO_FORMS };

#define PGO_HANDLERS_BY_FORM(name, body, ...)                                                    \
    PGO_SIZED_HANDLERS(name##_in_registers, body, PGO_IN_REGISTERS, ##__VA_ARGS__)               \
    PGO_SIZED_HANDLERS(name##_from_memory, body, PGO_FROM_MEMORY, ##__VA_ARGS__)                 \
    PGO_SIZED_HANDLERS(name##_to_memory, body, PGO_TO_MEMORY, ##__VA_ARGS__)                     \
    static pgo_handler *const *const name[PGO_FORMS] = {name##_in_registers, name##_from_memory, \
                                                        name##_to_memory};

PGO_INLINE uint64_t pgo_op_address(const struct pgo_machine *machine, const struct pgo_op *op) {
    return machine->registers[PGO_CODE_BASE] + op->key % PGO_PAGE_SIZE;
}

PGO_INLINE uint64_t pgo_operand_address(const struct pgo_machine *machine, const struct pgo_op *op) {
    return machine->registers[op->base] + machine->registers[op->index] * op->scale + op->displacement;
}

PGO_INLINE uint64_t pgo_zero_extend(uint64_t value, unsigned size) {
    return value & UINT64_MAX >> (64 - 8 * size);
}

PGO_INLINE int64_t pgo_sign_extend(uint64_t value, unsigned size) {
    return (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

PGO_INLINE void pgo_set_register(struct pgo_machine *machine, unsigned number, unsigned size,
                                 uint64_t value) {
    uint64_t kept = size < 4 ? machine->registers[number] & UINT64_MAX << 8 * size : 0;
    machine->registers[number] = kept | pgo_zero_extend(value, size);
}

PGO_INLINE enum pgo_op_step pgo_load(struct pgo_machine *machine, uint64_t address, unsigned size,
                                     uint64_t *value) {
    *value = 0;
    const void *bytes = pgo_view_load(&machine->view, address, size);
    if (!bytes)
        return machine->view.failure;
    memcpy(value, bytes, size);
    return PGO_STEP_NEXT;
}

PGO_INLINE enum pgo_op_step pgo_store(struct pgo_machine *machine, uint64_t address, unsigned size,
                                      uint64_t value) {
    return pgo_view_store(&machine->view, address, size, &value);
}

PGO_INLINE enum pgo_op_step pgo_push(struct pgo_machine *machine, uint64_t value) {
    PGO_TRY_STEP(pgo_store(machine, machine->registers[PGO_RSP] - 8, 8, value));
    machine->registers[PGO_RSP] -= 8;
    return PGO_STEP_NEXT;
}

/* The two getters leave a register's bits above `size` as they are. */
PGO_INLINE enum pgo_op_step pgo_get_source(struct pgo_machine *machine, const struct pgo_op *op,
                                           unsigned size, enum pgo_form form, uint64_t *value) {
    if (form == PGO_FROM_MEMORY)
        return pgo_load(machine, pgo_operand_address(machine, op), size, value);
    *value = machine->registers[op->source] + op->immediate;
    return PGO_STEP_NEXT;
}

PGO_INLINE enum pgo_op_step pgo_get_target(struct pgo_machine *machine, const struct pgo_op *op,
                                           unsigned size, enum pgo_form form, uint64_t *value) {
    if (form == PGO_TO_MEMORY)
        return pgo_load(machine, pgo_operand_address(machine, op), size, value);
    *value = machine->registers[op->target];
    return PGO_STEP_NEXT;
}

PGO_INLINE enum pgo_op_step pgo_set_target(struct pgo_machine *machine, const struct pgo_op *op,
                                           unsigned size, enum pgo_form form, uint64_t value) {
    if (form == PGO_TO_MEMORY)
        return pgo_store(machine, pgo_operand_address(machine, op), size, value);
    pgo_set_register(machine, op->target, size, value);
    return PGO_STEP_NEXT;
}
