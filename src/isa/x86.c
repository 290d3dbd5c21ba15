#include "isa/x86.h"

#include "isa/x86_shape.h"

#include <Zydis/Zydis.h>

enum { EVEX_PREFIX = 0x62, VEX_PREFIX = 0xc4, REX2_PREFIX = 0xd5, LOCK_PREFIX = 0xf0 };

static int64_t read_number(const uint8_t *bytes, unsigned size, bool is_signed) {
    uint64_t number = size && is_signed && bytes[size - 1] > INT8_MAX ? UINT64_MAX : 0;
    while (size--)
        number = number << 8 | bytes[size];
    return (int64_t)number;
}

static int64_t displacement_of(const uint8_t *bytes, struct pgo_x86_shape shape) {
    return read_number(bytes + shape.head_size, shape.displacement_size, true);
}

static int64_t immediate_of(const uint8_t *bytes, struct pgo_x86_shape shape) {
    return read_number(bytes + shape.head_size + shape.displacement_size, shape.immediate_size,
                       shape.is_signed);
}

static struct pgo_decoded summarize(const uint8_t *bytes, struct pgo_x86_shape shape) {
    return (struct pgo_decoded){shape.size ?: 1, shape.flow, shape.is_relative,
                                shape.is_relative ? (int32_t)immediate_of(bytes, shape) : 0};
}

/* `lock` is an instruction of its own, as in LLVM: code jumps over the prefix when it has only one thread. */
static struct pgo_x86_shape shape_at(const uint8_t *bytes, size_t size) {
    static const struct pgo_x86_shape lock = {
        .opcode = PGO_X86_LOCK_PREFIX, .size = 1, .flow = PGO_FLOW_NONE, .trait = PGO_X86_PREFIX};
    return bytes[0] == LOCK_PREFIX ? lock : pgo_x86_shape_of(bytes, size);
}

struct pgo_decoded pgo_x86_decode(const uint8_t *bytes, size_t size) {
    return summarize(bytes, shape_at(bytes, size));
}

struct pgo_x86_instruction pgo_x86_identify(const uint8_t *bytes, size_t size) {
    const struct pgo_x86_shape shape = shape_at(bytes, size);
    struct pgo_x86_instruction found = {summarize(bytes, shape), shape.trait, shape.opcode, shape.condition,
                                        shape.is_rip_relative};
    if (shape.is_rip_relative)
        found.decoded.displacement = (int32_t)displacement_of(bytes, shape);
    if (!shape.size && (bytes[0] == EVEX_PREFIX || bytes[0] == VEX_PREFIX || bytes[0] == REX2_PREFIX))
        found.trait = PGO_X86_TOO_NEW;
    return found;
}

struct pgo_x86_constants pgo_x86_constants(const uint8_t *bytes, size_t size) {
    const struct pgo_x86_shape shape = shape_at(bytes, size);
    return (struct pgo_x86_constants){shape.is_relative ? 0 : immediate_of(bytes, shape),
                                      shape.addresses_field ? displacement_of(bytes, shape) : 0};
}

/* Effects */

static uint8_t register_number(ZydisRegister name) {
    if (name == ZYDIS_REGISTER_RIP)
        return PGO_X86_RIP;
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 ? name - ZYDIS_REGISTER_RAX
                                                                    : PGO_X86_NO_REGISTER;
}

/* Says whether the operand is memory of the ordinary kind. */
static bool take_memory(const ZydisDecodedOperand *operand, struct pgo_x86_effect *effect) {
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.segment == ZYDIS_REGISTER_FS ||
        operand->mem.segment == ZYDIS_REGISTER_GS)
        return false;
    effect->base = register_number(operand->mem.base);
    effect->index = register_number(operand->mem.index);
    effect->scale = operand->mem.scale;
    effect->displacement = (int32_t)operand->mem.disp.value;
    return true;
}

static void classify(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                     struct pgo_x86_effect *effect) {
    if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP && take_memory(&operands[0], effect))
        effect->kind = PGO_X86_JUMP_VIA;
    if (instruction->operand_count == 0 || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
        return;
    effect->target = register_number(operands[0].reg.value);
    const bool is_wide = instruction->operand_width == 64;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_JMP) {
        effect->kind = PGO_X86_JUMP_TO;
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV && take_memory(&operands[1], effect)) {
        effect->kind = PGO_X86_LOAD;
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOVSXD && is_wide &&
               take_memory(&operands[1], effect)) {
        effect->kind = PGO_X86_LOAD_OFFSET;
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA && is_wide && take_memory(&operands[1], effect)) {
        effect->kind = PGO_X86_ADDRESS;
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_ADD && is_wide &&
               operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
        effect->kind = PGO_X86_ADD;
        effect->base = register_number(operands[1].reg.value);
    }
}

struct pgo_x86_effect pgo_x86_effect(const uint8_t *bytes, size_t size) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct pgo_x86_effect effect = {.kind = PGO_X86_OTHER};
    if (bytes[0] == LOCK_PREFIX ||
        ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction, operands)))
        return effect;
    for (unsigned i = 0; i < instruction.operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            effect.written |= (uint16_t)(1U << register_number(operands[i].reg.value));
    classify(&instruction, operands, &effect);
    return effect;
}
