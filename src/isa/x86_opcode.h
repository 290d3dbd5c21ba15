/* What LLVM 22 calls x86-64 instructions. BOLT's hashes are made of these names. */
#pragma once

#include <stdint.h>

/* An operation with the kinds of its operands. */
typedef uint16_t pgo_x86_opcode;

/* Those that no bytes are looked up as, and those that BOLT puts in the place of others. */
enum {
    PGO_X86_UNNAMED,
    PGO_X86_LOCK_PREFIX,
    PGO_X86_NOOP,
    PGO_X86_JCC_1,
    PGO_X86_JMP_4,
    PGO_X86_JMP32R,
    PGO_X86_JMP32M,
    PGO_X86_FIXED_OPCODES,
};

enum { PGO_X86_MAX_NAME_SIZE = 32 };

struct ZydisDecodedInstruction_;

pgo_x86_opcode pgo_x86_opcode_of(const struct ZydisDecodedInstruction_ *instruction);

/* Writes a name such as MOV64rr, with no NUL, and returns its end. */
char *pgo_x86_put_name(char *at, pgo_x86_opcode opcode);

/* The text that LLVM prints before the first variable part of the instruction, without blanks. */
const char *pgo_x86_mnemonic(pgo_x86_opcode opcode);
