/* Whole-register vector moves, and the instructions that manage vector state. Native stubs do the rest. */
#include "record/interpreter/instruction.h"
#include "record/interpreter/xsave.h"

enum { LOWER_VECTORS = 16, MXCSR_BITS = 16 };

/* Legacy SSE leaves the rest of the target alone; the later encodings clear it. */
PGO_INLINE enum pgo_op_step move(struct pgo_machine *machine, const struct pgo_op *op, unsigned size,
                                 enum pgo_form form, bool clears_rest) {
    PGO_TRY_STEP(pgo_need_vectors(machine));
    const void *source = machine->vectors[op->source];
    if (form == PGO_TO_MEMORY)
        return pgo_view_store(&machine->view, pgo_operand_address(machine, op), size, source);
    if (form == PGO_FROM_MEMORY &&
        !(source = pgo_view_load(&machine->view, pgo_operand_address(machine, op), size)))
        return machine->view.failure;
    uint8_t *target = machine->vectors[op->target];
    for (unsigned done = 0; done < size; done += PGO_XMM_SIZE)
        memmove(target + done, (const uint8_t *)source + done, PGO_XMM_SIZE);
    if (clears_rest)
        memset(target + size, 0, PGO_VECTOR_SIZE - size);
    return PGO_STEP_NEXT;
}

#define DEFINE_MOVES(name, size, clears_rest)                                                \
    PGO_HANDLER(name##_in_registers, move(machine, op, size, PGO_IN_REGISTERS, clears_rest)) \
    PGO_HANDLER(name##_from_memory, move(machine, op, size, PGO_FROM_MEMORY, clears_rest))   \
    PGO_HANDLER(name##_to_memory, move(machine, op, size, PGO_TO_MEMORY, clears_rest))       \
    static pgo_handler *const name[PGO_FORMS] = {name##_in_registers, name##_from_memory, name##_to_memory};
DEFINE_MOVES(legacy_moves, 16, false)
DEFINE_MOVES(xmm_moves, 16, true)
DEFINE_MOVES(ymm_moves, 32, true)
DEFINE_MOVES(zmm_moves, 64, true)

PGO_INLINE enum pgo_op_step clear_from(struct pgo_machine *machine, size_t offset) {
    PGO_TRY_STEP(pgo_need_vectors(machine));
    for (int i = 0; i < LOWER_VECTORS; i++)
        memset(machine->vectors[i] + offset, 0, PGO_VECTOR_SIZE - offset);
    return PGO_STEP_NEXT;
}
PGO_HANDLER(clear_upper, clear_from(machine, PGO_XMM_SIZE))
PGO_HANDLER(clear_all, clear_from(machine, 0))

static enum pgo_op_step read_mxcsr(struct pgo_machine *machine, uint64_t address) {
    uint64_t value;
    PGO_TRY_STEP(pgo_need_vectors(machine));
    PGO_TRY_STEP(pgo_load(machine, address, 4, &value));
    if (value >> MXCSR_BITS)
        return PGO_END(FAULT);
    pgo_set_mxcsr(machine, value);
    return PGO_STEP_NEXT;
}
PGO_HANDLER(load_mxcsr, read_mxcsr(machine, pgo_operand_address(machine, op)))

static enum pgo_op_step write_mxcsr(struct pgo_machine *machine, uint64_t address) {
    PGO_TRY_STEP(pgo_need_vectors(machine));
    return pgo_store(machine, address, 4, pgo_get_mxcsr(machine));
}
PGO_HANDLER(store_mxcsr, write_mxcsr(machine, pgo_operand_address(machine, op)))

static pgo_handler *translate_move(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    const ZydisDecodedInstruction *is = &instruction->is;
    if (is->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
        (is->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && is->avx.mask.mode != ZYDIS_MASK_MODE_DISABLED))
        return NULL;
    const ZydisDecodedOperand *target = &instruction->operands[0];
    const ZydisDecodedOperand *source = &instruction->operands[is->operand_count_visible - 1];
    op->form = PGO_IN_REGISTERS;
    op->target = op->source = 0;
    if (target->type == ZYDIS_OPERAND_TYPE_MEMORY)
        op->form = PGO_TO_MEMORY;
    else
        op->target = pgo_vector_register(target->reg.value);
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY)
        op->form = PGO_FROM_MEMORY;
    else
        op->source = pgo_vector_register(source->reg.value);

    if (is->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return pgo_op_of_kind(op, PGO_OP_MOVE_XMM, legacy_moves[op->form]);
    if (is->avx.vector_length == 128)
        return xmm_moves[op->form];
    return is->avx.vector_length == 256 ? ymm_moves[op->form] : zmm_moves[op->form];
}

pgo_handler *pgo_translate_vector(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVAPD:
    case ZYDIS_MNEMONIC_VMOVUPD:
    case ZYDIS_MNEMONIC_VMOVDQA:
    case ZYDIS_MNEMONIC_VMOVDQU:
    case ZYDIS_MNEMONIC_VMOVDQA64:
    case ZYDIS_MNEMONIC_VMOVDQU64:
        return translate_move(instruction, op);
    case ZYDIS_MNEMONIC_VZEROUPPER:
        return clear_upper;
    case ZYDIS_MNEMONIC_VZEROALL:
        return clear_all;
    case ZYDIS_MNEMONIC_LDMXCSR:
    case ZYDIS_MNEMONIC_VLDMXCSR:
        return load_mxcsr;
    case ZYDIS_MNEMONIC_STMXCSR:
    case ZYDIS_MNEMONIC_VSTMXCSR:
        return store_mxcsr;
    default:
        return NULL;
    }
}
