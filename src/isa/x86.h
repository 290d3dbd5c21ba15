/* Decoding x86-64 instructions, at several levels of detail and cost. Each function takes the instruction at
 * the start of `size` bytes, of which there is at least one. */
#pragma once

#include "isa/flow.h"
#include "isa/x86_opcode.h"

struct pgo_decoded pgo_x86_decode(const uint8_t *bytes, size_t size);

enum pgo_x86_trait {
    PGO_X86_ORDINARY,
    PGO_X86_NOP,
    PGO_X86_PREFIX,       /* `lock`, which counts as an instruction */
    PGO_X86_BREAKPOINT,   /* int3 */
    PGO_X86_STOP,         /* ud1, ud2, hlt */
    PGO_X86_POP,          /* `leave` too */
    PGO_X86_COUNTED_JUMP, /* loop, jrcxz and the like */
    PGO_X86_TOO_NEW,      /* it is invalid to the decoder, but starts as APX and AVX10 instructions do */
};

struct pgo_x86_instruction {
    struct pgo_decoded decoded;
    enum pgo_x86_trait trait;
    pgo_x86_opcode opcode;
    uint8_t condition;    /* of a conditional jump: the low four bits of its opcode */
    bool is_rip_relative; /* it names the memory `decoded.displacement` bytes from its end */
};

struct pgo_x86_instruction pgo_x86_identify(const uint8_t *bytes, size_t size);

/* The constants that say what an instruction does, and not where the code or its frame lies; or 0. */
struct pgo_x86_constants {
    int64_t immediate;
    int64_t field; /* a displacement from a register other than the stack or instruction pointer */
};

struct pgo_x86_constants pgo_x86_constants(const uint8_t *bytes, size_t size);

/* Besides the numbers of the 16 general registers. */
enum { PGO_X86_RIP = 16, PGO_X86_NO_REGISTER };

/* Enough of an instruction to follow how an indirect jump gets its target. */
struct pgo_x86_effect {
    enum __attribute__((packed)) {
        PGO_X86_OTHER,
        PGO_X86_LOAD,        /* mov MEMORY, `target` */
        PGO_X86_LOAD_OFFSET, /* movslq MEMORY, `target` */
        PGO_X86_ADDRESS,     /* leaq MEMORY, `target` */
        PGO_X86_ADD,         /* addq `base`, `target` */
        PGO_X86_JUMP_TO,     /* jmp *`target` */
        PGO_X86_JUMP_VIA,    /* jmp *MEMORY */
    } kind;
    uint8_t target;
    uint8_t base, index, scale; /* MEMORY, with `displacement`; it is not relative to fs or gs */
    uint16_t written;           /* a bit for each general register that changes */
    int32_t displacement;
};

struct pgo_x86_effect pgo_x86_effect(const uint8_t *bytes, size_t size);
