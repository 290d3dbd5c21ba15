#include "isa/x86_shape.h"

#include "base/hash.h"
#include "isa/x86.h"

#include <Zydis/Zydis.h>
#include <glib.h>
#include <stdatomic.h>
#include <string.h>

enum { INDIRECT_OPCODE = 0xff };

/* In ModRM and SIB: Intel's manual, volume 2, tables 2-2 and 2-3. */
enum { WITH_SIB = 4, STACK_POINTER = 4, NO_BASE = 5 };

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

static bool addresses_field(const ZydisDecodedInstruction *instruction) {
    bool has_sib = instruction->raw.modrm.rm == WITH_SIB;
    unsigned base = has_sib ? instruction->raw.sib.base : instruction->raw.modrm.rm;
    if (instruction->raw.modrm.mod == 0 && base == NO_BASE)
        return false;
    return base != STACK_POINTER || instruction->raw.rex.B;
}

/* 3DNow! has its opcode last. Such an instruction is all head, and shows no constants. */
static struct pgo_x86_shape decode(const uint8_t *bytes, size_t size) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    ZydisDecodedInstruction instruction;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &instruction)))
        return (struct pgo_x86_shape){0};
    const ZydisDecodedInstructionRaw *raw = &instruction.raw;
    struct pgo_x86_shape shape = {.opcode = pgo_x86_opcode_of(&instruction),
                                  .size = instruction.length,
                                  .head_size = instruction.length,
                                  .flow = flow_of(&instruction),
                                  .trait = trait_of(&instruction),
                                  .condition = instruction.opcode & 0xf};
    if (instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
        return shape;
    shape.head_size -= (raw->disp.size + raw->imm[0].size + raw->imm[1].size) / 8;
    shape.displacement_size = raw->disp.size / 8;
    shape.immediate_size = raw->imm[0].size / 8;
    shape.is_signed = raw->imm[0].is_signed;
    shape.is_relative = raw->imm[0].is_relative;
    shape.is_rip_relative = raw->modrm.mod == 0 && raw->modrm.rm == NO_BASE && raw->disp.size;
    shape.addresses_field = addresses_field(&instruction);
    return shape;
}

/* The memo
 *
 * No head is the start of another, so the first one that matches is the instruction's. A slot belongs for
 * good to the first head that claims it: the common ones come early, and readers need no lock. */

enum { MEMO_BITS = 14, LONGEST_HEAD = 7 };

static struct slot {
    _Atomic uint64_t key;
    _Atomic uint64_t shape; /* 0 until the claimant has stored it */
} memo[1 << MEMO_BITS];

union packed_shape {
    struct pgo_x86_shape shape;
    uint64_t bits;
};

G_STATIC_ASSERT(sizeof(union packed_shape) == sizeof(uint64_t));

/* A key is a head's bytes after a 1. */
static uint64_t extend_key(uint64_t key, uint8_t byte) {
    return key << 8 | byte;
}

static struct slot *slot_of(uint64_t key) {
    return &memo[pgo_slot_for(key, MEMO_BITS)];
}

static __attribute__((noinline)) struct pgo_x86_shape learn(const uint8_t *bytes, size_t size) {
    const union packed_shape learnt = {decode(bytes, size)};
    if (!learnt.shape.size || learnt.shape.head_size > LONGEST_HEAD)
        return learnt.shape;
    uint64_t key = 1, vacant = 0;
    for (unsigned i = 0; i < learnt.shape.head_size; i++)
        key = extend_key(key, bytes[i]);
    struct slot *slot = slot_of(key);
    if (!slot->key && atomic_compare_exchange_strong(&slot->key, &vacant, key))
        slot->shape = learnt.bits;
    return learnt.shape;
}

struct pgo_x86_shape pgo_x86_shape_of(const uint8_t *bytes, size_t size) {
    uint64_t key = 1;
    for (size_t i = 0; i < MIN(size, (size_t)LONGEST_HEAD); i++) {
        key = extend_key(key, bytes[i]);
        const struct slot *slot = slot_of(key);
        if (slot->key != key)
            continue;
        const union packed_shape known = {.bits = slot->shape};
        if (known.shape.size && known.shape.size <= size)
            return known.shape;
    }
    return learn(bytes, size);
}
