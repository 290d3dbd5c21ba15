#include "isa/x86.h"

#include <Zydis/Zydis.h>

enum { LOCK_PREFIX = 0xf0, INDIRECT_OPCODE = 0xff };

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

struct pgo_decoded pgo_x86_decode(const uint8_t *bytes, size_t size) {
    /* An instruction of its own, as in LLVM: code jumps over the prefix when it has only one thread. */
    if (bytes[0] == LOCK_PREFIX)
        return (struct pgo_decoded){.size = 1, .flow = PGO_FLOW_NONE};

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction instruction;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)))
        return (struct pgo_decoded){.size = 1, .flow = PGO_FLOW_INVALID};
    return (struct pgo_decoded){instruction.length, flow_of(&instruction), instruction.raw.imm[0].is_relative,
                                (int32_t)instruction.raw.imm[0].value.s};
}
