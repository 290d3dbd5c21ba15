/* Integer moves: plain, extending and conditional ones, and those of the stack. */
#include "record/interpreter/instruction.h"

PGO_INLINE enum pgo_op_step move(struct pgo_machine *machine, const struct pgo_op *op, unsigned size,
                                 enum pgo_form form) {
    uint64_t value;
    PGO_TRY_STEP(pgo_get_source(machine, op, size, form, &value));
    return pgo_set_target(machine, op, size, form, value);
}
PGO_HANDLERS_BY_FORM(moves, move)

/* `size` is the source's. The target has 32 or 64 bits. */
PGO_INLINE enum pgo_op_step extend(struct pgo_machine *machine, const struct pgo_op *op, unsigned size,
                                   enum pgo_form form, bool is_signed) {
    uint64_t value;
    PGO_TRY_STEP(pgo_get_source(machine, op, size, form, &value));
    machine->registers[op->target] =
        is_signed ? pgo_zero_extend(pgo_sign_extend(value, size), op->size) : pgo_zero_extend(value, size);
    return PGO_STEP_NEXT;
}
PGO_HANDLERS_BY_FORM(zero_extensions, extend, false)
PGO_HANDLERS_BY_FORM(sign_extensions, extend, true)

PGO_INLINE enum pgo_op_step move_if(struct pgo_machine *machine, const struct pgo_op *op, unsigned size,
                                    enum pgo_form form) {
    if (pgo_condition_is_unknown(op->variant, machine->flags))
        return PGO_STEP_UNKNOWN;
    uint64_t values[2] = {machine->registers[op->target]};
    PGO_TRY_STEP(pgo_get_source(machine, op, size, form, &values[true]));
    pgo_set_register(machine, op->target, size, values[pgo_condition_holds(op->variant, machine->flags)]);
    return PGO_STEP_NEXT;
}
PGO_HANDLERS_BY_FORM(conditional_moves, move_if)

PGO_INLINE enum pgo_op_step set_if(struct pgo_machine *machine, const struct pgo_op *op, enum pgo_form form) {
    if (pgo_condition_is_unknown(op->variant, machine->flags))
        return PGO_STEP_UNKNOWN;
    return pgo_set_target(machine, op, 1, form, pgo_condition_holds(op->variant, machine->flags));
}
PGO_HANDLER(set_register_if, set_if(machine, op, PGO_IN_REGISTERS))
PGO_HANDLER(set_memory_if, set_if(machine, op, PGO_TO_MEMORY))

PGO_INLINE enum pgo_op_step load_address(struct pgo_machine *machine, const struct pgo_op *op,
                                         unsigned size) {
    return pgo_set_target(machine, op, size, PGO_IN_REGISTERS, pgo_operand_address(machine, op));
}
PGO_SIZED_HANDLERS(address_loads, load_address)

PGO_INLINE enum pgo_op_step push(struct pgo_machine *machine, const struct pgo_op *op, enum pgo_form form) {
    uint64_t value;
    PGO_TRY_STEP(pgo_get_source(machine, op, 8, form, &value));
    return pgo_push(machine, value);
}
PGO_HANDLER(push_register, push(machine, op, PGO_IN_REGISTERS))
PGO_HANDLER(push_memory, push(machine, op, PGO_FROM_MEMORY))

PGO_INLINE enum pgo_op_step pop(struct pgo_machine *machine, enum pgo_register top,
                                enum pgo_register target) {
    uint64_t value;
    PGO_TRY_STEP(pgo_load(machine, machine->registers[top], 8, &value));
    machine->registers[PGO_RSP] = machine->registers[top] + 8;
    machine->registers[target] = value;
    return PGO_STEP_NEXT;
}
PGO_HANDLER(pop_register, pop(machine, PGO_RSP, op->target))
PGO_HANDLER(leave, pop(machine, PGO_RBP, PGO_RBP))

static pgo_handler *translate_stack(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    if (instruction->is.operand_width != 64)
        return NULL;
    if (instruction->is.mnemonic == ZYDIS_MNEMONIC_LEAVE)
        return leave;
    if (instruction->is.mnemonic == ZYDIS_MNEMONIC_POP)
        return pgo_op_set_operands(op, instruction->operands, NULL) && op->form == PGO_IN_REGISTERS
                   ? pgo_op_of_kind(op, PGO_OP_POP, pop_register)
                   : NULL;
    if (!pgo_op_set_operands(op, NULL, instruction->operands))
        return NULL;
    return op->form == PGO_FROM_MEMORY ? push_memory : pgo_op_of_kind(op, PGO_OP_PUSH, push_register);
}

static pgo_handler *translate_pair(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    const ZydisDecodedOperand *target = &instruction->operands[0], *source = &instruction->operands[1];
    if (!pgo_op_set_operands(op, target, source))
        return NULL;
    op->size = target->size / 8;
    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVNTI:
        return pgo_op_of_kind(op, PGO_OP_MOVE, moves[op->form][op->size]);
    case ZYDIS_MNEMONIC_LEA:
        return pgo_op_of_kind(op, PGO_OP_LOAD_ADDRESS, address_loads[op->size]);
    case ZYDIS_MNEMONIC_MOVZX:
        op->variant = source->size / 8;
        return op->size >= 4 ? pgo_op_of_kind(op, PGO_OP_ZERO_EXTEND, zero_extensions[op->form][op->variant])
                             : NULL;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        op->variant = source->size / 8;
        return op->size >= 4 ? pgo_op_of_kind(op, PGO_OP_SIGN_EXTEND, sign_extensions[op->form][op->variant])
                             : NULL;
    default:
        return pgo_op_of_kind(op, PGO_OP_MOVE_IF, conditional_moves[op->form][op->size]);
    }
}

pgo_handler *pgo_translate_move(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    op->variant = instruction->is.opcode % 16;
    if (instruction->is.meta.category == ZYDIS_CATEGORY_CMOV)
        return translate_pair(instruction, op);
    if (instruction->is.meta.category == ZYDIS_CATEGORY_SETCC &&
        pgo_op_set_operands(op, instruction->operands, NULL))
        return op->form == PGO_TO_MEMORY ? set_memory_if : pgo_op_of_kind(op, PGO_OP_SET_IF, set_register_if);

    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return translate_pair(instruction, op);
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_LEAVE:
        return translate_stack(instruction, op);
    default:
        return NULL;
    }
}
