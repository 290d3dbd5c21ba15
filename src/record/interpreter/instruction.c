#include "record/interpreter/instruction.h"

ZyanStatus pgo_instruction_decode(const uint8_t *bytes, size_t size,
                                  struct pgo_full_instruction *instruction) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* Linux has no MPX, whose opcodes are therefore no-ops. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    instruction->bytes = bytes;
    return ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->is, instruction->operands);
}

const ZydisDecodedOperand *pgo_instruction_memory(const struct pgo_full_instruction *instruction) {
    for (int i = 0; i < instruction->is.operand_count_visible; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return &instruction->operands[i];
    return NULL;
}

static bool is_high_byte(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

int pgo_general_register(ZydisRegister name) {
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15)
        return -1;
    return (int)ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) - ZYDIS_REGISTER_RAX;
}

int pgo_vector_register(ZydisRegister name) {
    if (name < ZYDIS_REGISTER_XMM0 || name > ZYDIS_REGISTER_ZMM31)
        return -1;
    return ((int)name - ZYDIS_REGISTER_XMM0) % PGO_VECTORS;
}

static bool set_register(const ZydisDecodedOperand *operand, uint8_t *number) {
    int general =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? pgo_general_register(operand->reg.value) : -1;
    *number = general;
    return general >= 0 && !is_high_byte(operand->reg.value);
}

bool pgo_op_set_operands(struct pgo_op *op, const ZydisDecodedOperand *target,
                         const ZydisDecodedOperand *source) {
    op->form = PGO_IN_REGISTERS;
    op->source = PGO_ZERO;
    op->immediate = 0;
    if (target && target->type == ZYDIS_OPERAND_TYPE_MEMORY)
        op->form = PGO_TO_MEMORY;
    else if (target && !set_register(target, &op->target))
        return false;

    if (source && source->type == ZYDIS_OPERAND_TYPE_MEMORY)
        op->form = PGO_FROM_MEMORY;
    else if (source && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        op->immediate = source->imm.value.s;
    else if (source)
        return set_register(source, &op->source);
    return true;
}
