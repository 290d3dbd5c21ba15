/* The gathers of AVX2 and AVX-512, and the scatters of AVX-512. */
#include "record/interpreter/instruction.h"
#include "record/interpreter/xsave.h"

/* Kept in the immediate of the operation, whose `target` has the data and whose `source` has the indices. */
struct shape {
    uint8_t count, index_size, scale;
    uint8_t mask; /* a mask register for AVX-512, and else a vector of signs */
    bool is_avx512, is_scatter;
};

static int64_t element(const uint8_t *vector, unsigned size, unsigned position) {
    uint64_t value = 0;
    memcpy(&value, vector + position * size, size);
    return pgo_sign_extend(value, size);
}

static enum pgo_op_step transfer(struct pgo_machine *machine, const struct pgo_op *op) {
    PGO_TRY_STEP(pgo_need_vectors(machine));
    struct shape shape;
    memcpy(&shape, &op->immediate, sizeof shape);
    uint8_t *data = machine->vectors[op->target];
    for (unsigned i = 0; i < shape.count; i++) {
        if (shape.is_avx512 ? !(machine->masks[shape.mask] >> i & 1)
                            : element(machine->vectors[shape.mask], op->size, i) >= 0)
            continue;
        uint64_t index = element(machine->vectors[op->source], shape.index_size, i);
        uint64_t address = pgo_operand_address(machine, op) + index * shape.scale;
        PGO_TRY_STEP(shape.is_scatter
                         ? pgo_view_write(&machine->view, address, op->size, data + i * op->size)
                         : pgo_view_read(&machine->view, address, op->size, data + i * op->size));
    }
    if (!shape.is_scatter)
        memset(data + shape.count * op->size, 0, PGO_VECTOR_SIZE - shape.count * op->size);
    if (shape.is_avx512)
        machine->masks[shape.mask] = 0;
    else
        memset(machine->vectors[shape.mask], 0, PGO_VECTOR_SIZE);
    return PGO_STEP_NEXT;
}
PGO_HANDLER(run_transfer, transfer(machine, op))

pgo_handler *pgo_translate_gather(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    const ZydisDecodedInstruction *is = &instruction->is;
    const ZydisDecodedOperand *memory = pgo_instruction_memory(instruction);
    if (!memory || memory->mem.type != ZYDIS_MEMOP_TYPE_VSIB || is->address_width != 64 ||
        is->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX || is->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512)
        return NULL;

    struct shape shape = {.index_size = is->opcode & 1 ? 8 : 4,
                          .scale = memory->mem.scale,
                          .is_avx512 = is->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX,
                          .is_scatter = memory == &instruction->operands[0]};
    bool is_wide = shape.is_avx512 ? is->raw.evex.W : is->raw.vex.W;
    op->size = is_wide ? 8 : 4;
    op->target = pgo_vector_register(instruction->operands[shape.is_scatter ? 2 : 0].reg.value);
    op->source = pgo_vector_register(memory->mem.index);
    shape.count = is->avx.vector_length / 8 / MAX(op->size, shape.index_size);
    shape.mask = shape.is_avx512 ? is->raw.evex.aaa : pgo_vector_register(instruction->operands[2].reg.value);
    memcpy(&op->immediate, &shape, sizeof shape);
    return run_transfer;
}
