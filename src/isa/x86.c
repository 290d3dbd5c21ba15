#include "isa/x86.h"

#include <Zydis/Zydis.h>

enum {
    EVEX_PREFIX = 0x62,
    VEX_PREFIX = 0xc4,
    REX2_PREFIX = 0xd5,
    LOCK_PREFIX = 0xf0,
    INDIRECT_OPCODE = 0xff
};

static enum pgo_flow flow_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return PGO_FLOW_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        if (instruction->mnemonic == ZYDIS_MNEMONIC_XABORT)
            return PGO_FLOW_TRAP;
        return instruction->opcode == INDIRECT_OPCODE ? PGO_FLOW_INDIRECT_JUMP : PGO_FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return PGO_FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return PGO_FLOW_RETURN;
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_INTERRUPT:
        return PGO_FLOW_TRAP;
    default:
        return PGO_FLOW_NONE;
    }
}

static bool decode_briefly(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *ret) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, ret));
}

static struct pgo_decoded summarize(const ZydisDecodedInstruction *instruction) {
    return (struct pgo_decoded){instruction->length, flow_of(instruction),
                                instruction->raw.imm[0].is_relative,
                                (int32_t)instruction->raw.imm[0].value.s};
}

/* An instruction of its own, as in LLVM: code jumps over the prefix when it has only one thread. */
static const struct pgo_decoded lock = {.size = 1, .flow = PGO_FLOW_NONE};
static const struct pgo_decoded invalid = {.size = 1, .flow = PGO_FLOW_INVALID};

struct pgo_decoded pgo_x86_decode(const uint8_t *bytes, size_t size) {
    if (bytes[0] == LOCK_PREFIX)
        return lock;
    ZydisDecodedInstruction instruction;
    return decode_briefly(bytes, size, &instruction) ? summarize(&instruction) : invalid;
}

static enum pgo_x86_trait trait_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return PGO_X86_NOP;
    case ZYDIS_MNEMONIC_INT3:
        return PGO_X86_BREAKPOINT;
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return PGO_X86_STOP;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_LEAVE:
        return PGO_X86_POP;
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
        return PGO_X86_COUNTED_JUMP;
    default:
        return PGO_X86_ORDINARY;
    }
}

struct pgo_x86_instruction pgo_x86_identify(const uint8_t *bytes, size_t size) {
    if (bytes[0] == LOCK_PREFIX)
        return (struct pgo_x86_instruction){lock, PGO_X86_PREFIX, .opcode = PGO_X86_LOCK_PREFIX};
    ZydisDecodedInstruction instruction;
    if (!decode_briefly(bytes, size, &instruction)) {
        bool may_be_new = bytes[0] == EVEX_PREFIX || bytes[0] == VEX_PREFIX || bytes[0] == REX2_PREFIX;
        return (struct pgo_x86_instruction){invalid,
                                            .trait = may_be_new ? PGO_X86_TOO_NEW : PGO_X86_ORDINARY};
    }
    struct pgo_x86_instruction identified = {
        .decoded = summarize(&instruction),
        .trait = trait_of(&instruction),
        .opcode = pgo_x86_opcode_of(&instruction),
        .condition = instruction.opcode & 0xf,
        .is_rip_relative = instruction.raw.modrm.mod == 0 && instruction.raw.modrm.rm == 5,
    };
    if (identified.is_rip_relative)
        identified.decoded.displacement = (int32_t)instruction.raw.disp.value;
    return identified;
}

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
