/* Encodes the few x86-64 instructions that the compiler needs. Zydis's encoder would take longer than they
 * ever run. Only the eight registers that need no prefix can be named, and of their low bytes only AL, CL and
 * DL. */
#pragma once

#include "record/interpreter/machine.h"

enum { PGO_NO_INDEX = PGO_RSP };

/* The operand that a ModRM byte describes: `base` itself, or memory. */
struct pgo_rm {
    bool is_memory;
    uint8_t base, index, scale;
    int32_t displacement;
};

struct pgo_emitter {
    PGO_VECTOR(uint8_t) bytes;
    const uint8_t *origin; /* where they will run */
};

static inline struct pgo_rm pgo_in_register(enum pgo_register number) {
    return (struct pgo_rm){.base = number};
}

static inline struct pgo_rm pgo_in_memory(enum pgo_register base, size_t displacement) {
    return (struct pgo_rm){true, base, PGO_NO_INDEX, 1, (int32_t)displacement};
}

static inline const uint8_t *pgo_emitter_address(const struct pgo_emitter *out) {
    return out->origin + out->bytes.len;
}

/* The low `size` bytes of `value`. */
void pgo_emit_value(struct pgo_emitter *out, uint64_t value, unsigned size);

/* An opcode, which may be 0x0fXX, with operands of `size` bytes. `reg` is a register or the opcode's
 * extension. */
void pgo_emit(struct pgo_emitter *out, unsigned size, unsigned opcode, unsigned reg, struct pgo_rm place);

/* The same for an opcode that has the low bit set, and clear in its form for bytes. */
void pgo_emit_sized(struct pgo_emitter *out, unsigned size, unsigned opcode, unsigned reg,
                    struct pgo_rm place);

/* An instruction of the group of `add`, which `extension` picks, with an immediate; `size` is 4 or 8. */
void pgo_emit_with_immediate(struct pgo_emitter *out, unsigned size, unsigned extension, struct pgo_rm place,
                             int32_t immediate);

/* Sets a register, and leaves the flags alone. */
void pgo_emit_constant(struct pgo_emitter *out, enum pgo_register number, uint64_t value);

enum { PGO_IF_EQUAL = 4, PGO_IF_NOT_EQUAL = 5, PGO_IF_ABOVE = 7, PGO_ALWAYS = 16 };

void pgo_emit_jump(struct pgo_emitter *out, unsigned condition, const uint8_t *target);
void pgo_emit_call(struct pgo_emitter *out, const uint8_t *target);
