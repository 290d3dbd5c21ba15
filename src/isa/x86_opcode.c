#include "isa/x86_opcode.h"

#include "base/vector.h"

#include <Zydis/Zydis.h>

/* A form is what can change the name of an opcode. Its low six bits are ModRM.reg and ModRM.rm.
 * scripts/x86-opcodes has the same numbers. */
enum {
    FORM_REGISTER = 1 << 6,
    FORM_WIDE = 1 << 7,
    FORM_DATA16 = 1 << 8,
    FORM_REP = 1 << 9,
    FORM_REPNE = 1 << 10,
    FORM_ADDRESS32 = 1 << 11,
    FORM_LENGTH = 1 << 12, /* two bits */
    FORM_BROADCAST = 1 << 14,
    FORM_REX_B = 1 << 15,
};

enum { LEGACY, VEX, EVEX };

enum { UNMASKED, MERGING, ZEROING, MASKINGS };

/* A rule applies to the forms of its opcode whose `bits` have `value`. */
static const struct rule {
    uint16_t opcode, bits, value;
} rules[] = {
#define X(opcode, bits, value, name, mnemonic) {opcode, bits, value},
#include "isa/x86_opcodes.inc"
#undef X
};

/* The texts are arrays, not pointers, to spare every start of the program 20,000 relocations. */
static const struct spelling {
    char name[PGO_X86_MAX_NAME_SIZE - 4]; /* a * stands for the suffix of a mask */
    char mnemonic[20];
} spellings[] = {
    [PGO_X86_UNNAMED] = {"", ""},           [PGO_X86_LOCK_PREFIX] = {"LOCK_PREFIX", "lock"},
    [PGO_X86_NOOP] = {"NOOP", "nop"},       [PGO_X86_JCC_1] = {"JCC_1", "j"},
    [PGO_X86_JMP_4] = {"JMP_4", "jmp"},     [PGO_X86_JMP32R] = {"JMP32r", "jmpl*"},
    [PGO_X86_JMP32M] = {"JMP32m", "jmpl*"},
#define X(opcode, bits, value, name, mnemonic) {name, mnemonic},
#include "isa/x86_opcodes.inc"
#undef X
};

enum { SPELLINGS = G_N_ELEMENTS(spellings) };
G_STATIC_ASSERT((MASKINGS * SPELLINGS) <= UINT16_MAX);

static unsigned legacy_form(const ZydisDecodedInstruction *instruction) {
    unsigned form = instruction->raw.rex.W * FORM_WIDE | instruction->raw.rex.B * FORM_REX_B;
    for (unsigned i = 0; i < instruction->raw.prefix_count; i++) {
        uint8_t prefix = instruction->raw.prefixes[i].value;
        if (prefix == 0x66)
            form |= FORM_DATA16;
        else if (prefix == 0x67)
            form |= FORM_ADDRESS32;
        else if (prefix == 0xf2 || prefix == 0xf3)
            form = (form & ~(FORM_REP | FORM_REPNE)) | (prefix == 0xf3 ? FORM_REP : FORM_REPNE);
    }
    return form;
}

static unsigned vector_form(unsigned implied_prefix, unsigned wide, unsigned length) {
    static const unsigned prefixes[] = {0, FORM_DATA16, FORM_REP, FORM_REPNE};
    return prefixes[implied_prefix] | wide * FORM_WIDE | length * FORM_LENGTH;
}

static pgo_x86_opcode look_up(const ZydisDecodedInstruction *instruction, unsigned encoding, unsigned form) {
    const unsigned opcode = encoding << 11 | instruction->opcode_map << 8 | instruction->opcode;
    form |= instruction->raw.modrm.reg << 3;
    if (instruction->raw.modrm.mod == 3)
        form |= FORM_REGISTER | instruction->raw.modrm.rm;

    const PGO_VECTOR(const struct rule) table = {.at = rules, .len = G_N_ELEMENTS(rules)};
    for (uint32_t i = PGO_PARTITION_POINT(rule, table, rule->opcode < opcode);
         i < table.len && rules[i].opcode == opcode; i++)
        if ((form & rules[i].bits) == rules[i].value)
            return spellings[PGO_X86_FIXED_OPCODES + i].name[0] ? PGO_X86_FIXED_OPCODES + i : PGO_X86_UNNAMED;
    return PGO_X86_UNNAMED;
}

static pgo_x86_opcode look_up_evex(const ZydisDecodedInstruction *instruction) {
    const ZydisDecodedInstructionRawEvex *evex = &instruction->raw.evex;
    pgo_x86_opcode plain =
        look_up(instruction, EVEX,
                vector_form(evex->pp, evex->W, evex->L2 << 1 | evex->L) | evex->b * FORM_BROADCAST);
    if (plain == PGO_X86_UNNAMED || !evex->aaa)
        return plain;
    return plain + (evex->z ? ZEROING : MERGING) * SPELLINGS;
}

pgo_x86_opcode pgo_x86_opcode_of(const ZydisDecodedInstruction *instruction) {
    const ZydisDecodedInstructionRawVex *vex = &instruction->raw.vex;
    switch (instruction->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_LEGACY:
        return look_up(instruction, LEGACY, legacy_form(instruction));
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return look_up(instruction, VEX, vector_form(vex->pp, vex->W, vex->L));
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return look_up_evex(instruction);
    default:
        return PGO_X86_UNNAMED;
    }
}

char *pgo_x86_put_name(char *at, pgo_x86_opcode opcode) {
    for (const char *letter = spellings[opcode % SPELLINGS].name; *letter; letter++) {
        if (*letter == '*')
            at = mempcpy(at, "kz", opcode / SPELLINGS);
        else
            *at++ = *letter;
    }
    return at;
}

const char *pgo_x86_mnemonic(pgo_x86_opcode opcode) {
    return spellings[opcode % SPELLINGS].mnemonic;
}
