#include "record/interpreter/translate.h"

#include "record/interpreter/native.h"

static struct pgo_halt halt(struct pgo_machine *machine, const struct pgo_op *op) {
    (void)machine;
    return (struct pgo_halt){op, op->variant};
}

struct pgo_op pgo_halting_op(enum pgo_op_step step, uint32_t key) {
    return (struct pgo_op){.run = halt, .kind = PGO_OP_HALT, .variant = step, .key = key};
}

PGO_HANDLER(do_nothing, PGO_STEP_NEXT)

static enum pgo_op_step compute_address(struct pgo_machine *machine, const struct pgo_op *op) {
    machine->registers[PGO_SCRATCH] =
        pgo_zero_extend(pgo_operand_address(machine, op) + op->immediate, op->size);
    return PGO_STEP_NEXT;
}
PGO_HANDLER(prepare_address, compute_address(machine, op))

static uint8_t address_register(ZydisRegister name) {
    if (name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP)
        return PGO_CODE_BASE;
    int number = pgo_general_register(name);
    return number < 0 ? PGO_ZERO : number;
}

static uint8_t segment_register(const ZydisDecodedOperand *memory) {
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
        return PGO_ZERO;
    if (memory->mem.segment == ZYDIS_REGISTER_FS)
        return PGO_FS_BASE;
    return memory->mem.segment == ZYDIS_REGISTER_GS ? PGO_GS_BASE : PGO_ZERO;
}

/* Gives the instruction's operation the address of its memory operand, and returns it. That is `ops[0]`,
 * unless a rare kind of address needs an operation of its own first, which has no length. */
static struct pgo_op *set_address(const struct pgo_full_instruction *instruction, struct pgo_op *ops) {
    const ZydisDecodedOperand *memory = pgo_instruction_memory(instruction);
    if (!memory)
        return ops;
    uint8_t segment = segment_register(memory);
    int64_t displacement = memory->mem.disp.value;
    ops->base = address_register(memory->mem.base);
    ops->index = address_register(memory->mem.index);
    ops->scale = memory->mem.scale;
    if (ops->base == PGO_CODE_BASE)
        displacement += ops->key % PGO_PAGE_SIZE + ops->length;

    if (instruction->is.address_width == 64 && displacement == (int32_t)displacement &&
        (segment == PGO_ZERO || ops->index == PGO_ZERO)) {
        ops->displacement = (int32_t)displacement;
        if (segment != PGO_ZERO) {
            ops->index = segment;
            ops->scale = 1;
        }
        return ops;
    }
    ops[1] = (struct pgo_op){
        .key = ops->key, .length = ops->length, .base = segment, .index = PGO_SCRATCH, .scale = 1};
    ops->run = prepare_address;
    ops->immediate = displacement;
    ops->size = instruction->is.address_width / 8;
    ops->length = 0;
    return ops + 1;
}

static bool does_nothing(const ZydisDecodedInstruction *is) {
    switch (is->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
        return true;
    default:
        return is->meta.category == ZYDIS_CATEGORY_PREFETCH;
    }
}

/* What becomes of an instruction that has no handler. */
static enum pgo_op_step step_of_unmodelled(const ZydisDecodedInstruction *is) {
    if (is->meta.category == ZYDIS_CATEGORY_SYSCALL || is->meta.category == ZYDIS_CATEGORY_INTERRUPT)
        return PGO_END(SYSTEM_CALL);
    if (is->mnemonic == ZYDIS_MNEMONIC_PAUSE || is->meta.category == ZYDIS_CATEGORY_WAITPKG)
        return PGO_END(SPIN_WAIT);
    if ((is->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) || is->mnemonic == ZYDIS_MNEMONIC_UD2)
        return PGO_END(FAULT);
    return is->meta.branch_type == ZYDIS_BRANCH_TYPE_NONE ? PGO_STEP_UNKNOWN : PGO_END(UNSUPPORTED);
}

static pgo_handler *choose_handler(struct pgo_native_stubs *stubs,
                                   const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    static pgo_handler *(*const families[])(const struct pgo_full_instruction *, struct pgo_op *) = {
        pgo_translate_move,   pgo_translate_branch, pgo_translate_arithmetic,
        pgo_translate_vector, pgo_translate_string, pgo_translate_gather,
    };
    if (does_nothing(&instruction->is))
        return pgo_op_of_kind(op, PGO_OP_NOTHING, do_nothing);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        pgo_handler *handler = families[i](instruction, op);
        if (handler)
            return handler;
    }
    if ((op->stub = pgo_native_stubs_get(stubs, instruction)))
        return pgo_native_handler(op->stub);
    op->variant = step_of_unmodelled(&instruction->is);
    return halt;
}

struct pgo_translated pgo_translate_instruction(struct pgo_native_stubs *stubs, const uint8_t *bytes,
                                                size_t size, uint32_t key,
                                                struct pgo_op ops[static PGO_MAX_OPS]) {
    struct pgo_full_instruction instruction;
    ZyanStatus status = pgo_instruction_decode(bytes, size, &instruction);
    if (ZYAN_FAILED(status)) {
        /* It may be valid, and newer than Zydis. */
        *ops = pgo_halting_op(status == ZYDIS_STATUS_NO_MORE_DATA ? PGO_STEP_STRADDLE : PGO_END(UNSUPPORTED),
                              key);
        return (struct pgo_translated){.op_count = 1, .is_last = true};
    }
    *ops = (struct pgo_op){.key = key, .length = instruction.is.length};
    struct pgo_op *op = set_address(&instruction, ops);
    op->run = choose_handler(stubs, &instruction, op);
    return (struct pgo_translated){
        .op_count = op - ops + 1,
        .length = instruction.is.length,
        .is_last = op->run == halt || instruction.is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE,
    };
}
