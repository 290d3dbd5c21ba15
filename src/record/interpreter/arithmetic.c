/* The integer arithmetic that is too common to leave to native stubs, and that which is unsafe there:
 * division, which can trap, and bit strings, which reach beyond their operand. */
#include "record/interpreter/arithmetic.h"

#include "record/interpreter/instruction.h"

#define SAVE_FLAGS "; lahf; seto %%al"

/* Has the processor apply `mnemonic` to `left`, and leave its flags in `values`. */
#define AT_WIDTH(mnemonic, source, width) \
    __asm__(mnemonic " " source ", %" width "0" SAVE_FLAGS : "+r"(left), "=a"(values) : "c"(right) : "cc")
#define AT_SIZE(mnemonic, byte, word, doubleword, quadword) \
    if (size == 1)                                          \
        AT_WIDTH(mnemonic, byte, "b");                      \
    else if (size == 2)                                     \
        AT_WIDTH(mnemonic, word, "w");                      \
    else if (size == 4)                                     \
        AT_WIDTH(mnemonic, doubleword, "k");                \
    else                                                    \
        AT_WIDTH(mnemonic, quadword, "q")

/* Defines a function that returns the result, and sets all of `flags`. */
#define DEFINE_OPERATION(name, operation, ...)                                                        \
    PGO_INLINE uint64_t name(unsigned size, uint64_t left, uint64_t right, struct pgo_flags *flags) { \
        uint16_t values;                                                                              \
        AT_SIZE(__VA_ARGS__);                                                                         \
        *flags = (struct pgo_flags){values, pgo_undefined_flags(operation, size, right)};             \
        return left;                                                                                  \
    }
#define DEFINE_BINARY(name, operation, mnemonic) \
    DEFINE_OPERATION(name, operation, mnemonic, "%%cl", "%%cx", "%%ecx", "%%rcx")
#define DEFINE_SHIFT(name, operation, mnemonic) \
    DEFINE_OPERATION(name, operation, mnemonic, "%%cl", "%%cl", "%%cl", "%%cl")

/* NOLINTBEGIN(bugprone-branch-clone): the branches differ within the assembly. */
DEFINE_BINARY(add, PGO_ADD, "add")
DEFINE_BINARY(subtract, PGO_SUB, "sub")
DEFINE_BINARY(bitwise_and, PGO_AND, "and")
DEFINE_BINARY(bitwise_or, PGO_OR, "or")
DEFINE_BINARY(bitwise_xor, PGO_XOR, "xor")
DEFINE_SHIFT(shift_left, PGO_SHL, "shl")
DEFINE_SHIFT(shift_right, PGO_SHR, "shr")
DEFINE_SHIFT(shift_right_signed, PGO_SAR, "sar")
/* NOLINTEND(bugprone-branch-clone) */

struct pgo_flags pgo_flags_of_comparison(unsigned size, uint64_t left, uint64_t right) {
    struct pgo_flags flags;
    subtract(size, left, right, &flags);
    return flags;
}

PGO_INLINE uint64_t shift(enum pgo_operation operation, unsigned size, uint64_t value, uint64_t count,
                          struct pgo_flags *flags) {
    count %= size == 8 ? 64 : 32;
    if (count == 0)
        return value;
    if (operation == PGO_SHL)
        return shift_left(size, value, count, flags);
    return operation == PGO_SHR ? shift_right(size, value, count, flags)
                                : shift_right_signed(size, value, count, flags);
}

PGO_INLINE uint64_t compute(enum pgo_operation operation, unsigned size, uint64_t left, uint64_t right,
                            struct pgo_flags *flags) {
    struct pgo_flags stepped;
    switch (operation) {
    case PGO_ADD:
        return add(size, left, right, flags);
    case PGO_SUB:
    case PGO_CMP:
        return subtract(size, left, right, flags);
    case PGO_AND:
    case PGO_TEST:
        return bitwise_and(size, left, right, flags);
    case PGO_OR:
        return bitwise_or(size, left, right, flags);
    case PGO_XOR:
        return bitwise_xor(size, left, right, flags);
    case PGO_INC:
    case PGO_DEC:
        left = operation == PGO_INC ? add(size, left, 1, &stepped) : subtract(size, left, 1, &stepped);
        pgo_flags_update(flags, PGO_ALL_FLAGS & ~PGO_CF, stepped);
        return left;
    case PGO_NEG:
        return subtract(size, 0, left, flags);
    case PGO_NOT:
        return ~left;
    default:
        return shift(operation, size, left, right, flags);
    }
}

PGO_INLINE enum pgo_op_step operate(struct pgo_machine *machine, const struct pgo_op *op, unsigned size,
                                    enum pgo_form form, enum pgo_operation operation) {
    uint64_t left, right;
    PGO_TRY_STEP(pgo_get_source(machine, op, size, form, &right));
    PGO_TRY_STEP(pgo_get_target(machine, op, size, form, &left));
    uint64_t result = compute(operation, size, left, right, &machine->flags);
    if (operation == PGO_CMP || operation == PGO_TEST)
        return PGO_STEP_NEXT;
    return pgo_set_target(machine, op, size, form, result);
}
PGO_HANDLERS_BY_FORM(additions, operate, PGO_ADD)
PGO_HANDLERS_BY_FORM(subtractions, operate, PGO_SUB)
PGO_HANDLERS_BY_FORM(comparisons, operate, PGO_CMP)
PGO_HANDLERS_BY_FORM(conjunctions, operate, PGO_AND)
PGO_HANDLERS_BY_FORM(tests, operate, PGO_TEST)
PGO_HANDLERS_BY_FORM(disjunctions, operate, PGO_OR)
PGO_HANDLERS_BY_FORM(exclusions, operate, PGO_XOR)
PGO_HANDLERS_BY_FORM(increments, operate, PGO_INC)
PGO_HANDLERS_BY_FORM(decrements, operate, PGO_DEC)
PGO_HANDLERS_BY_FORM(negations, operate, PGO_NEG)
PGO_HANDLERS_BY_FORM(complements, operate, PGO_NOT)
PGO_HANDLERS_BY_FORM(left_shifts, operate, PGO_SHL)
PGO_HANDLERS_BY_FORM(right_shifts, operate, PGO_SHR)
PGO_HANDLERS_BY_FORM(signed_right_shifts, operate, PGO_SAR)

/* The forms of imul with two operands, and with an immediate for a third. */
PGO_INLINE enum pgo_op_step multiply(struct pgo_machine *machine, const struct pgo_op *op, unsigned size,
                                     enum pgo_form form, bool by_immediate) {
    uint64_t source = machine->registers[op->source];
    if (form == PGO_FROM_MEMORY)
        PGO_TRY_STEP(pgo_get_source(machine, op, size, form, &source));
    int64_t factor = by_immediate ? op->immediate : pgo_sign_extend(machine->registers[op->target], size);
    __int128 product = (__int128)pgo_sign_extend(source, size) * factor;
    bool overflows = product != pgo_sign_extend(product, size);
    machine->flags = (struct pgo_flags){overflows ? PGO_CF | PGO_OF : 0, PGO_UNDEFINED_BY_IMUL};
    return pgo_set_target(machine, op, size, PGO_IN_REGISTERS, product);
}
PGO_HANDLERS_BY_FORM(multiplications, multiply, false)
PGO_HANDLERS_BY_FORM(scalings, multiply, true)

static enum pgo_op_step divide(struct pgo_machine *machine, const struct pgo_op *op, enum pgo_form form) {
    unsigned size = op->size, bits = 8 * size;
    bool is_signed = op->variant;
    uint64_t divisor, low = machine->registers[PGO_RAX];
    uint64_t high = size == 1 ? low >> 8 : machine->registers[PGO_RDX];
    PGO_TRY_STEP(pgo_get_source(machine, op, size, form, &divisor));

    /* Dividing magnitudes leaves C no case that overflows. */
    bool is_dividend_negative = is_signed && pgo_sign_extend(high, size) < 0;
    bool is_divisor_negative = is_signed && pgo_sign_extend(divisor, size) < 0;
    bool is_negative = is_dividend_negative != is_divisor_negative;
    unsigned __int128 dividend =
        (unsigned __int128)pgo_zero_extend(high, size) << bits | pgo_zero_extend(low, size);
    if (is_dividend_negative)
        dividend = -dividend & ~(unsigned __int128)0 >> (128 - 2 * bits);
    divisor = pgo_zero_extend(is_divisor_negative ? -divisor : divisor, size);
    uint64_t largest = pgo_zero_extend(UINT64_MAX, size);
    if (divisor == 0 || dividend / divisor > (is_signed ? largest / 2 + is_negative : largest))
        return PGO_END(FAULT);

    uint64_t quotient = dividend / divisor, remainder = dividend - (unsigned __int128)quotient * divisor;
    quotient = is_negative ? -quotient : quotient;
    remainder = is_dividend_negative ? -remainder : remainder;
    if (size == 1) {
        pgo_set_register(machine, PGO_RAX, 2, remainder << 8 | (uint8_t)quotient);
    } else {
        pgo_set_register(machine, PGO_RAX, size, quotient);
        pgo_set_register(machine, PGO_RDX, size, remainder);
    }
    machine->flags.unknown = PGO_ALL_FLAGS;
    return PGO_STEP_NEXT;
}
PGO_HANDLER(divide_by_register, divide(machine, op, PGO_IN_REGISTERS))
PGO_HANDLER(divide_by_memory, divide(machine, op, PGO_FROM_MEMORY))

enum bit_action { KEEP_BIT, SET_BIT, CLEAR_BIT, FLIP_BIT };

PGO_INLINE enum pgo_op_step test_bit(struct pgo_machine *machine, const struct pgo_op *op,
                                     enum pgo_form form) {
    unsigned size = op->size;
    int64_t position = pgo_sign_extend(machine->registers[op->source], size);
    uint64_t bit = 1ULL << ((position + op->immediate) & (8 * size - 1));
    uint64_t address = pgo_operand_address(machine, op) + ((position >> 3) & -(int64_t)size);
    uint64_t value = machine->registers[op->target];
    if (form == PGO_TO_MEMORY)
        PGO_TRY_STEP(pgo_load(machine, address, size, &value));
    pgo_flags_update(&machine->flags, PGO_ALL_FLAGS & ~PGO_ZF,
                     (struct pgo_flags){value & bit ? PGO_CF : 0, PGO_ALL_FLAGS & ~PGO_CF});
    if (op->variant == KEEP_BIT)
        return PGO_STEP_NEXT;
    uint64_t results[] = {[SET_BIT] = value | bit, [CLEAR_BIT] = value & ~bit, [FLIP_BIT] = value ^ bit};
    if (form == PGO_TO_MEMORY)
        return pgo_store(machine, address, size, results[op->variant]);
    return pgo_set_target(machine, op, size, form, results[op->variant]);
}
PGO_HANDLER(test_register_bit, test_bit(machine, op, PGO_IN_REGISTERS))
PGO_HANDLER(test_memory_bit, test_bit(machine, op, PGO_TO_MEMORY))

static pgo_handler *translate_plain(const struct pgo_full_instruction *instruction, struct pgo_op *op,
                                    enum pgo_operation operation,
                                    pgo_handler *const *const handlers[PGO_FORMS]) {
    const ZydisDecodedOperand *source =
        instruction->is.operand_count_visible > 1 ? &instruction->operands[1] : NULL;
    if (!pgo_op_set_operands(op, instruction->operands, source))
        return NULL;
    op->variant = operation;
    /* A template must know which flags it sets. */
    if (operation < PGO_SHL || (op->immediate > 0 && op->immediate < 8 * op->size))
        op->kind = PGO_OP_ARITHMETIC;
    return handlers[op->form][op->size];
}

static pgo_handler *translate_multiplication(const struct pgo_full_instruction *instruction,
                                             struct pgo_op *op) {
    if (instruction->is.operand_count_visible == 1 ||
        !pgo_op_set_operands(op, &instruction->operands[0], &instruction->operands[1]))
        return NULL;
    if (instruction->is.operand_count_visible == 2)
        return pgo_op_of_kind(op, PGO_OP_MULTIPLY, multiplications[op->form][op->size]);
    op->immediate = instruction->operands[2].imm.value.s;
    return pgo_op_of_kind(op, PGO_OP_SCALE, scalings[op->form][op->size]);
}

static pgo_handler *translate_division(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    op->variant = instruction->is.mnemonic == ZYDIS_MNEMONIC_IDIV;
    if (!pgo_op_set_operands(op, NULL, instruction->operands))
        return NULL;
    return op->form == PGO_FROM_MEMORY ? divide_by_memory : divide_by_register;
}

static pgo_handler *translate_bit_test(const struct pgo_full_instruction *instruction, struct pgo_op *op,
                                       enum bit_action action) {
    op->variant = action;
    if (!pgo_op_set_operands(op, &instruction->operands[0], &instruction->operands[1]))
        return NULL;
    return op->form == PGO_TO_MEMORY ? test_memory_bit : test_register_bit;
}

pgo_handler *pgo_translate_arithmetic(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    static const struct {
        ZydisMnemonic mnemonic;
        enum pgo_operation operation;
        pgo_handler *const *const *handlers;
    } plain[] = {
        {ZYDIS_MNEMONIC_ADD, PGO_ADD, additions},    {ZYDIS_MNEMONIC_SUB, PGO_SUB, subtractions},
        {ZYDIS_MNEMONIC_CMP, PGO_CMP, comparisons},  {ZYDIS_MNEMONIC_AND, PGO_AND, conjunctions},
        {ZYDIS_MNEMONIC_TEST, PGO_TEST, tests},      {ZYDIS_MNEMONIC_OR, PGO_OR, disjunctions},
        {ZYDIS_MNEMONIC_XOR, PGO_XOR, exclusions},   {ZYDIS_MNEMONIC_INC, PGO_INC, increments},
        {ZYDIS_MNEMONIC_DEC, PGO_DEC, decrements},   {ZYDIS_MNEMONIC_NEG, PGO_NEG, negations},
        {ZYDIS_MNEMONIC_NOT, PGO_NOT, complements},  {ZYDIS_MNEMONIC_SHL, PGO_SHL, left_shifts},
        {ZYDIS_MNEMONIC_SHR, PGO_SHR, right_shifts}, {ZYDIS_MNEMONIC_SAR, PGO_SAR, signed_right_shifts},
    };
    ZydisMnemonic mnemonic = instruction->is.mnemonic;
    op->size = instruction->operands[0].size / 8;
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        if (plain[i].mnemonic == mnemonic)
            return translate_plain(instruction, op, plain[i].operation, plain[i].handlers);
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_IMUL:
        return translate_multiplication(instruction, op);
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return translate_division(instruction, op);
    case ZYDIS_MNEMONIC_BT:
        return translate_bit_test(instruction, op, KEEP_BIT);
    case ZYDIS_MNEMONIC_BTS:
        return translate_bit_test(instruction, op, SET_BIT);
    case ZYDIS_MNEMONIC_BTR:
        return translate_bit_test(instruction, op, CLEAR_BIT);
    case ZYDIS_MNEMONIC_BTC:
        return translate_bit_test(instruction, op, FLIP_BIT);
    default:
        return NULL;
    }
}
