/* Near jumps, calls and returns. */
#include "record/interpreter/instruction.h"

PGO_INLINE uint64_t next_address(const struct pgo_machine *machine, const struct pgo_op *op) {
    return pgo_op_address(machine, op) + op->length;
}

PGO_INLINE enum pgo_op_step jump(struct pgo_machine *machine, const struct pgo_op *op) {
    machine->target = next_address(machine, op) + op->distance;
    return PGO_STEP_TAKEN;
}
PGO_HANDLER(jump_directly, jump(machine, op))

pgo_handler *pgo_jump_handler(void) {
    return jump_directly;
}

PGO_INLINE enum pgo_op_step jump_if(struct pgo_machine *machine, const struct pgo_op *op,
                                    unsigned condition) {
    if (G_UNLIKELY(pgo_condition_is_unknown(condition, machine->flags)))
        return PGO_STEP_UNKNOWN;
    return pgo_condition_holds(condition, machine->flags) ? jump(machine, op) : PGO_STEP_NEXT;
}

#define EACH_CONDITION(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_JUMP_IF(condition) PGO_HANDLER(jump_if_##condition, jump_if(machine, op, condition))
#define NAME_JUMP_IF(condition) jump_if_##condition,
EACH_CONDITION(DEFINE_JUMP_IF)
static pgo_handler *const conditional_jumps[] = {EACH_CONDITION(NAME_JUMP_IF)};

PGO_HANDLER(jump_if_no_count,
            pgo_zero_extend(machine->registers[PGO_RCX], op->size) ? PGO_STEP_NEXT : jump(machine, op))
PGO_HANDLER(count_and_loop, --machine->registers[PGO_RCX] ? jump(machine, op) : PGO_STEP_NEXT)

PGO_INLINE enum pgo_op_step call(struct pgo_machine *machine, const struct pgo_op *op) {
    PGO_TRY_STEP(pgo_push(machine, next_address(machine, op)));
    return jump(machine, op);
}
PGO_HANDLER(call_directly, call(machine, op))

PGO_INLINE enum pgo_op_step go_through(struct pgo_machine *machine, const struct pgo_op *op,
                                       enum pgo_form form, bool is_call) {
    if (form == PGO_FROM_MEMORY)
        PGO_TRY_STEP(pgo_get_source(machine, op, 8, form, &machine->target));
    else
        machine->target = machine->registers[op->source];
    if (is_call)
        PGO_TRY_STEP(pgo_push(machine, next_address(machine, op)));
    return PGO_STEP_TAKEN;
}
PGO_HANDLER(jump_through_register, go_through(machine, op, PGO_IN_REGISTERS, false))
PGO_HANDLER(jump_through_memory, go_through(machine, op, PGO_FROM_MEMORY, false))
PGO_HANDLER(call_through_register, go_through(machine, op, PGO_IN_REGISTERS, true))
PGO_HANDLER(call_through_memory, go_through(machine, op, PGO_FROM_MEMORY, true))

PGO_INLINE enum pgo_op_step go_back(struct pgo_machine *machine, const struct pgo_op *op) {
    PGO_TRY_STEP(pgo_load(machine, machine->registers[PGO_RSP], 8, &machine->target));
    machine->registers[PGO_RSP] += 8 + op->distance;
    return PGO_STEP_TAKEN;
}
PGO_HANDLER(return_to_caller, go_back(machine, op))

static pgo_handler *translate_conditional(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    op->variant = PGO_BRANCH_CONDITIONAL;
    op->size = instruction->is.address_width / 8;
    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
        return jump_if_no_count;
    case ZYDIS_MNEMONIC_LOOP:
        return op->size == 8 ? count_and_loop : NULL;
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
        return NULL;
    default:
        op->source = instruction->is.opcode % 16;
        return pgo_op_of_kind(op, PGO_OP_JUMP_IF, conditional_jumps[op->source]);
    }
}

static pgo_handler *translate_unconditional(const struct pgo_full_instruction *instruction, struct pgo_op *op,
                                            bool is_call) {
    if (instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        op->kind = PGO_OP_HALT;
        op->variant = is_call ? PGO_BRANCH_CALL : PGO_BRANCH_JUMP;
        return is_call ? call_directly : jump_directly;
    }
    if (!pgo_op_set_operands(op, NULL, instruction->operands))
        return NULL;
    op->kind = PGO_OP_HALT;
    op->variant = is_call ? PGO_BRANCH_INDIRECT_CALL : PGO_BRANCH_INDIRECT_JUMP;
    if (op->form == PGO_FROM_MEMORY)
        return is_call ? call_through_memory : jump_through_memory;
    return is_call ? call_through_register : jump_through_register;
}

pgo_handler *pgo_translate_branch(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    const ZydisDecodedInstruction *is = &instruction->is;
    if (is->meta.branch_type != ZYDIS_BRANCH_TYPE_SHORT && is->meta.branch_type != ZYDIS_BRANCH_TYPE_NEAR)
        return NULL;
    /* Intel and AMD disagree on 16-bit branches. Calls of __tls_get_addr have the prefix, but override it. */
    if ((is->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) && !is->raw.rex.W)
        return NULL;
    op->distance = (int32_t)is->raw.imm[0].value.s;
    switch (is->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return is->meta.isa_ext == ZYDIS_ISA_EXT_RTM ? NULL : translate_conditional(instruction, op);
    case ZYDIS_CATEGORY_RET:
        op->variant = PGO_BRANCH_RETURN;
        return pgo_op_of_kind(op, PGO_OP_HALT, return_to_caller);
    default:
        return translate_unconditional(instruction, op, is->meta.category == ZYDIS_CATEGORY_CALL);
    }
}
