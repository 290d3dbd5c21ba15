#include "isa/x86_constants.h"

#include <Zydis/Zydis.h>
#include <stdbool.h>

/* In ModRM and SIB: Intel's manual, volume 2, tables 2-2 and 2-3. */
enum { WITH_SIB = 4, STACK_POINTER = 4, NO_BASE = 5 };

static bool addresses_field(const ZydisDecodedInstruction *instruction) {
    bool has_sib = instruction->raw.modrm.rm == WITH_SIB;
    unsigned base = has_sib ? instruction->raw.sib.base : instruction->raw.modrm.rm;
    if (instruction->raw.modrm.mod == 0 && base == NO_BASE)
        return false;
    return base != STACK_POINTER || instruction->raw.rex.B;
}

struct pgo_x86_constants pgo_x86_constants(const uint8_t *bytes, size_t size) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction instruction;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)))
        return (struct pgo_x86_constants){0};
    return (struct pgo_x86_constants){instruction.raw.imm[0].is_relative ? 0 : instruction.raw.imm[0].value.s,
                                      addresses_field(&instruction) ? instruction.raw.disp.value : 0};
}
