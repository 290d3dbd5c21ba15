#include "record/interpreter/emit.h"

enum { OPERAND_SIZE_PREFIX = 0x66, REX_W = 0x48, ESCAPE = 0x0f, HAS_SIB = 4 };

void pgo_emit_value(struct pgo_emitter *out, uint64_t value, unsigned size) {
    PGO_RESERVE(out->bytes, out->bytes.len + sizeof value);
    memcpy(out->bytes.at + out->bytes.len, &value, sizeof value);
    out->bytes.len += size;
}

static void emit_byte(struct pgo_emitter *out, unsigned byte) {
    pgo_emit_value(out, byte, 1);
}

static bool fits_byte(int32_t value) {
    return value >= INT8_MIN && value <= INT8_MAX;
}

void pgo_emit(struct pgo_emitter *out, unsigned size, unsigned opcode, unsigned reg, struct pgo_rm place) {
    if (size == 2 || size == 8)
        emit_byte(out, size == 2 ? OPERAND_SIZE_PREFIX : REX_W);
    if (opcode >> 8)
        emit_byte(out, ESCAPE);
    emit_byte(out, opcode);
    if (!place.is_memory) {
        emit_byte(out, 3 << 6 | reg << 3 | place.base);
        return;
    }
    unsigned mode = fits_byte(place.displacement) ? place.displacement != 0 : 2;
    emit_byte(out, mode << 6 | reg << 3 | (place.index == PGO_NO_INDEX ? place.base : HAS_SIB));
    if (place.index != PGO_NO_INDEX)
        emit_byte(out, __builtin_ctz(place.scale) << 6 | place.index << 3 | place.base);
    pgo_emit_value(out, place.displacement, mode == 2 ? 4 : mode);
}

void pgo_emit_sized(struct pgo_emitter *out, unsigned size, unsigned opcode, unsigned reg,
                    struct pgo_rm place) {
    pgo_emit(out, size, opcode - (size == 1), reg, place);
}

void pgo_emit_with_immediate(struct pgo_emitter *out, unsigned size, unsigned extension, struct pgo_rm place,
                             int32_t immediate) {
    pgo_emit(out, size, fits_byte(immediate) ? 0x83 : 0x81, extension, place);
    pgo_emit_value(out, immediate, fits_byte(immediate) ? 1 : 4);
}

void pgo_emit_constant(struct pgo_emitter *out, enum pgo_register number, uint64_t value) {
    if (value > UINT32_MAX)
        emit_byte(out, REX_W);
    emit_byte(out, 0xb8 + number);
    pgo_emit_value(out, value, value > UINT32_MAX ? 8 : 4);
}

static void emit_distance(struct pgo_emitter *out, const uint8_t *target) {
    pgo_emit_value(out, target - (pgo_emitter_address(out) + 4), 4);
}

void pgo_emit_jump(struct pgo_emitter *out, unsigned condition, const uint8_t *target) {
    if (condition != PGO_ALWAYS)
        emit_byte(out, ESCAPE);
    emit_byte(out, condition == PGO_ALWAYS ? 0xe9 : 0x80 + condition);
    emit_distance(out, target);
}

void pgo_emit_call(struct pgo_emitter *out, const uint8_t *target) {
    emit_byte(out, 0xe8);
    emit_distance(out, target);
}
