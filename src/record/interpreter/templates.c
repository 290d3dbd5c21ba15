#include "record/interpreter/templates.h"

#include "record/interpreter/arithmetic.h"

/* Opcodes, in their forms for more than a byte, and extensions of opcodes. */
enum {
    STORE = 0x89,
    LOAD = 0x8b,
    LEA = 0x8d,
    ADD_FROM = 0x03,
    SUBTRACT_FROM = 0x2b,
    IMUL = 0x0faf,
    MOVZX_BYTE = 0x0fb6,
    MOVSX_BYTE = 0x0fbe,
    MOVSXD = 0x63,
    CMOV = 0x0f40,
    SET = 0x0f90,
    LOAD_VECTOR = 0x0f10,
    STORE_VECTOR = 0x0f11,
    SHIFT_BY_IMMEDIATE = 0xc1,
    TEST_IMMEDIATE = 0xf7,
    SHORT_JUMP = 0x70,
    INDIRECT = 0xff,
};
enum { ADD_EXTENSION = 0, AND_EXTENSION = 4, JUMP_EXTENSION = 4, SHR_EXTENSION = 5 };

/* In RAX: an address. In RCX: the source. In RDX: the target. */
#define FIELD(name) pgo_in_memory(PGO_RDI, offsetof(struct pgo_machine, name))

static struct pgo_rm slot(unsigned number) {
    return pgo_in_memory(PGO_RDI, offsetof(struct pgo_machine, registers) + number * sizeof(uint64_t));
}

static void leave_if(const struct pgo_template *t, unsigned condition) {
    pgo_emit_constant(t->out, PGO_RSI, t->offset);
    pgo_emit_jump(t->out, condition, t->exit);
}

/* Each branch has an indirect jump of its own, which mostly has one target and so is easy to predict. */
static void emit_halt(const struct pgo_template *t) {
    pgo_emit_constant(t->out, PGO_RSI, t->offset);
    pgo_emit_call(t->out, t->detour);
    pgo_emit(t->out, 4, INDIRECT, JUMP_EXTENSION, pgo_in_register(PGO_RAX));
}

static void emit_halt_if(const struct pgo_template *t, unsigned condition) {
    pgo_emit_value(t->out, SHORT_JUMP + (condition ^ 1), 2);
    uint32_t start = t->out->bytes.len;
    emit_halt(t);
    t->out->bytes.at[start - 1] = t->out->bytes.len - start;
}

static void compute_address(const struct pgo_template *t, unsigned base, unsigned index,
                            int32_t displacement) {
    struct pgo_rm sum = pgo_in_memory(PGO_RAX, displacement);
    pgo_emit(t->out, 8, LOAD, PGO_RAX, slot(base));
    if (index != PGO_ZERO) {
        pgo_emit(t->out, 8, LOAD, PGO_RCX, slot(index));
        sum.index = PGO_RCX;
        sum.scale = t->op->scale;
    }
    if (index != PGO_ZERO || displacement)
        pgo_emit(t->out, 8, LEA, PGO_RAX, sum);
}

/* Turns the address into that of the view's copy, as pgo_tlb_find() does. */
static struct pgo_rm look_up(const struct pgo_template *t, unsigned size, bool is_store) {
    enum { ENTRY_BITS = 4 };
    G_STATIC_ASSERT(sizeof(struct pgo_tlb_entry) == 1 << ENTRY_BITS);
    struct pgo_rm entry = is_store ? FIELD(view.writable) : FIELD(view.readable);
    entry.index = PGO_RCX;
    pgo_emit(t->out, 4, LOAD, PGO_RCX, pgo_in_register(PGO_RAX));
    pgo_emit(t->out, 4, SHIFT_BY_IMMEDIATE, SHR_EXTENSION, pgo_in_register(PGO_RCX));
    pgo_emit_value(t->out, PGO_PAGE_BITS - ENTRY_BITS, 1);
    pgo_emit_with_immediate(t->out, 4, AND_EXTENSION, pgo_in_register(PGO_RCX),
                            (PGO_TLB_SIZE - 1) << ENTRY_BITS);
    pgo_emit(t->out, 8, SUBTRACT_FROM, PGO_RAX, entry);
    pgo_emit_value(t->out, 0x3d48, 2); /* cmp $..., %rax */
    pgo_emit_value(t->out, PGO_PAGE_SIZE - size, 4);
    leave_if(t, PGO_IF_ABOVE);
    entry.displacement += offsetof(struct pgo_tlb_entry, bytes);
    pgo_emit(t->out, 8, ADD_FROM, PGO_RAX, entry);
    return pgo_in_memory(PGO_RAX, 0);
}

static struct pgo_rm memory_operand(const struct pgo_template *t, unsigned size, bool is_store) {
    compute_address(t, t->op->base, t->op->index, t->op->displacement);
    return look_up(t, size, is_store);
}

static struct pgo_rm source_place(const struct pgo_template *t, unsigned size) {
    return t->op->form == PGO_FROM_MEMORY ? memory_operand(t, size, false) : slot(t->op->source);
}

static struct pgo_rm target_place(const struct pgo_template *t, bool is_store) {
    return t->op->form == PGO_TO_MEMORY ? memory_operand(t, t->op->size, is_store) : slot(t->op->target);
}

static void load(const struct pgo_template *t, enum pgo_register number, unsigned size, struct pgo_rm place) {
    pgo_emit(t->out, MAX(size, 4), size < 4 ? MOVZX_BYTE + size - 1 : LOAD, number, place);
}

static void load_source(const struct pgo_template *t, unsigned size) {
    if (t->op->form != PGO_FROM_MEMORY && t->op->source == PGO_ZERO)
        pgo_emit_constant(t->out, PGO_RCX, pgo_zero_extend(t->op->immediate, size));
    else
        load(t, PGO_RCX, size, source_place(t, size));
}

/* A 32-bit result has been extended in its register, and replaces the whole target. */
static void set_target_register(const struct pgo_template *t, enum pgo_register number) {
    pgo_emit_sized(t->out, t->op->size == 4 ? 8 : t->op->size, STORE, number, slot(t->op->target));
}

static void save_flags(struct pgo_template *t, unsigned undefined) {
    if (!t->are_flags_needed)
        return;
    pgo_emit_value(t->out, 0xc0900f9f, 4); /* lahf; seto %al */
    load(t, PGO_RAX, 2, pgo_in_register(PGO_RAX));
    if (undefined)
        pgo_emit(t->out, 4, LEA, PGO_RAX, pgo_in_memory(PGO_RAX, undefined << 16));
    pgo_emit(t->out, 4, STORE, PGO_RAX, FIELD(flags));
    t->live_flags = PGO_ALL_FLAGS & ~undefined;
}

/* Gives the processor the machine's flags, of which the `needed` ones must be known. It spoils RDX. */
static void restore_flags(const struct pgo_template *t, unsigned needed) {
    pgo_emit(t->out, 4, TEST_IMMEDIATE, 0, FIELD(flags));
    pgo_emit_value(t->out, needed << 16, 4);
    leave_if(t, PGO_IF_NOT_EQUAL);
    pgo_emit(t->out, 8, LOAD, PGO_RDX, pgo_in_register(PGO_RAX));
    pgo_emit(t->out, 4, LOAD, PGO_RAX, FIELD(flags));
    pgo_emit_value(t->out, 0x9e7f04, 3); /* add $127, %al; sahf */
    pgo_emit(t->out, 8, LOAD, PGO_RAX, pgo_in_register(PGO_RDX));
}

static void emit_move(const struct pgo_template *t) {
    if (t->op->form == PGO_TO_MEMORY) {
        struct pgo_rm target = target_place(t, true);
        load_source(t, t->op->size);
        pgo_emit_sized(t->out, t->op->size, STORE, PGO_RCX, target);
    } else {
        load_source(t, t->op->size);
        set_target_register(t, PGO_RCX);
    }
}

static void emit_extension(const struct pgo_template *t, bool is_signed) {
    unsigned from = t->op->variant;
    if (is_signed)
        pgo_emit(t->out, t->op->size, from == 4 ? MOVSXD : MOVSX_BYTE + from - 1, PGO_RCX,
                 source_place(t, from));
    else
        load_source(t, from);
    set_target_register(t, PGO_RCX);
}

static void emit_address_load(const struct pgo_template *t) {
    compute_address(t, t->op->base, t->op->index, t->op->displacement);
    if (t->op->size == 4)
        load(t, PGO_RAX, 4, pgo_in_register(PGO_RAX));
    set_target_register(t, PGO_RAX);
}

static void emit_push(const struct pgo_template *t) {
    compute_address(t, PGO_RSP, PGO_ZERO, -8);
    struct pgo_rm top = look_up(t, 8, true);
    load_source(t, 8);
    pgo_emit(t->out, 8, STORE, PGO_RCX, top);
    pgo_emit_with_immediate(t->out, 8, ADD_EXTENSION, slot(PGO_RSP), -8);
}

static void emit_pop(const struct pgo_template *t) {
    compute_address(t, PGO_RSP, PGO_ZERO, 0);
    load(t, PGO_RCX, 8, look_up(t, 8, false));
    pgo_emit_with_immediate(t->out, 8, ADD_EXTENSION, slot(PGO_RSP), 8);
    pgo_emit(t->out, 8, STORE, PGO_RCX, slot(t->op->target));
}

static void emit_vector_move(const struct pgo_template *t) {
    const struct pgo_op *op = t->op;
    pgo_emit_sized(t->out, 1, TEST_IMMEDIATE, 0, FIELD(has_vectors));
    pgo_emit_value(t->out, true, 1);
    leave_if(t, PGO_IF_EQUAL);
    struct pgo_rm source = FIELD(vectors), target = source;
    source.displacement += op->source * PGO_VECTOR_SIZE;
    target.displacement += op->target * PGO_VECTOR_SIZE;
    if (op->form != PGO_IN_REGISTERS)
        *(op->form == PGO_TO_MEMORY ? &target : &source) =
            memory_operand(t, PGO_XMM_SIZE, op->form == PGO_TO_MEMORY);
    pgo_emit(t->out, 4, LOAD_VECTOR, 0, source);
    pgo_emit(t->out, 4, STORE_VECTOR, 0, target);
}

static bool keeps_carry(const struct pgo_op *op) {
    return op->variant == PGO_INC || op->variant == PGO_DEC;
}

static void emit_arithmetic(struct pgo_template *t) {
    static const struct {
        uint8_t opcode, reg;
        bool has_source;
    } encodings[] = {
        [PGO_ADD] = {0x01, PGO_RCX, true},  [PGO_SUB] = {0x29, PGO_RCX, true},
        [PGO_CMP] = {0x39, PGO_RCX, true},  [PGO_AND] = {0x21, PGO_RCX, true},
        [PGO_TEST] = {0x85, PGO_RCX, true}, [PGO_OR] = {0x09, PGO_RCX, true},
        [PGO_XOR] = {0x31, PGO_RCX, true},  [PGO_INC] = {0xff, 0, false},
        [PGO_DEC] = {0xff, 1, false},       [PGO_NEG] = {0xf7, 3, false},
        [PGO_NOT] = {0xf7, 2, false},       [PGO_SHL] = {0xd3, 4, true},
        [PGO_SHR] = {0xd3, 5, true},        [PGO_SAR] = {0xd3, 7, true},
    };
    const struct pgo_op *op = t->op;
    bool writes = op->variant != PGO_CMP && op->variant != PGO_TEST;
    struct pgo_rm target = target_place(t, writes);
    if (encodings[op->variant].has_source)
        load_source(t, op->size);
    if (keeps_carry(op) && t->are_flags_needed)
        restore_flags(t, PGO_CF);
    bool must_extend = writes && op->size == 4 && op->form != PGO_TO_MEMORY;
    if (must_extend)
        load(t, PGO_RDX, 4, target);
    pgo_emit_sized(t->out, op->size, encodings[op->variant].opcode, encodings[op->variant].reg,
                   must_extend ? pgo_in_register(PGO_RDX) : target);
    if (must_extend)
        set_target_register(t, PGO_RDX);
    if (op->variant != PGO_NOT)
        save_flags(t, pgo_undefined_flags(op->variant, op->size, op->immediate));
}

static void emit_multiplication(struct pgo_template *t, bool by_immediate) {
    struct pgo_rm source = source_place(t, t->op->size);
    if (by_immediate)
        pgo_emit_constant(t->out, PGO_RDX, pgo_zero_extend(t->op->immediate, t->op->size));
    else
        load(t, PGO_RDX, t->op->size, slot(t->op->target));
    pgo_emit(t->out, t->op->size, IMUL, PGO_RDX, source);
    set_target_register(t, PGO_RDX);
    save_flags(t, PGO_UNDEFINED_BY_IMUL);
}

/* Returns whether it loads the flags, rather than rely on `live_flags`. */
static bool emit_conditional(struct pgo_template *t, unsigned live_flags) {
    const struct pgo_op *op = t->op;
    unsigned condition = op->kind == PGO_OP_JUMP_IF ? op->source : op->variant;
    unsigned needed = pgo_condition_flags(condition);
    if (op->kind == PGO_OP_MOVE_IF)
        load_source(t, op->size);
    bool must_restore = (needed & ~live_flags) || op->form == PGO_FROM_MEMORY;
    if (must_restore)
        restore_flags(t, needed);
    t->live_flags = must_restore ? needed : live_flags;

    if (op->kind == PGO_OP_JUMP_IF) {
        emit_halt_if(t, condition);
    } else if (op->kind == PGO_OP_SET_IF) {
        pgo_emit(t->out, 1, SET + condition, 0, slot(op->target));
    } else {
        load(t, PGO_RDX, op->size, slot(op->target));
        pgo_emit(t->out, op->size, CMOV + condition, PGO_RDX, pgo_in_register(PGO_RCX));
        set_target_register(t, PGO_RDX);
    }
    return must_restore;
}

bool pgo_template_needs_flags(const struct pgo_op *op, bool are_needed_after) {
    switch (op->kind) {
    case PGO_OP_OTHER:
    case PGO_OP_HALT:
    case PGO_OP_JUMP_IF:
    case PGO_OP_MOVE_IF:
    case PGO_OP_SET_IF:
        return true;
    case PGO_OP_ARITHMETIC:
        return are_needed_after && (keeps_carry(op) || op->variant == PGO_NOT);
    case PGO_OP_MULTIPLY:
    case PGO_OP_SCALE:
        return false;
    default:
        return are_needed_after;
    }
}

bool pgo_template_emit(struct pgo_template *template) {
    unsigned live_flags = template->live_flags;
    template->live_flags = 0;
    switch ((enum pgo_op_kind)template->op->kind) {
    case PGO_OP_OTHER:
        leave_if(template, PGO_ALWAYS);
        return false;
    case PGO_OP_HALT:
        emit_halt(template);
        break;
    case PGO_OP_NOTHING:
        break;
    case PGO_OP_MOVE:
        emit_move(template);
        break;
    case PGO_OP_ZERO_EXTEND:
    case PGO_OP_SIGN_EXTEND:
        emit_extension(template, template->op->kind == PGO_OP_SIGN_EXTEND);
        break;
    case PGO_OP_LOAD_ADDRESS:
        emit_address_load(template);
        break;
    case PGO_OP_PUSH:
        emit_push(template);
        break;
    case PGO_OP_POP:
        emit_pop(template);
        break;
    case PGO_OP_MOVE_XMM:
        emit_vector_move(template);
        break;
    case PGO_OP_ARITHMETIC:
        emit_arithmetic(template);
        break;
    case PGO_OP_MULTIPLY:
    case PGO_OP_SCALE:
        emit_multiplication(template, template->op->kind == PGO_OP_SCALE);
        break;
    case PGO_OP_JUMP_IF:
    case PGO_OP_MOVE_IF:
    case PGO_OP_SET_IF:
        return emit_conditional(template, live_flags);
    }
    return true;
}
