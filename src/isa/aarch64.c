/* The encodings are in the Arm Architecture Reference Manual, "Branches, Exception Generating and System
 * instructions". */
#include "isa/aarch64.h"

#include <glib.h>
#include <string.h>

enum { INSTRUCTION_SIZE = 4 };

static const struct encoding {
    uint32_t mask, bits;
    enum pgo_flow flow;
    uint8_t offset_shift, offset_width; /* the field that counts instructions to the target, if any */
} encodings[] = {
    {0xfc000000, 0x14000000, PGO_FLOW_JUMP, 0, 26},         /* B */
    {0xfc000000, 0x94000000, PGO_FLOW_CALL, 0, 26},         /* BL */
    {0xff000000, 0x54000000, PGO_FLOW_CONDITIONAL, 5, 19},  /* B.cond, BC.cond */
    {0x7e000000, 0x34000000, PGO_FLOW_CONDITIONAL, 5, 19},  /* CBZ, CBNZ */
    {0x7e000000, 0x36000000, PGO_FLOW_CONDITIONAL, 5, 14},  /* TBZ, TBNZ */
    {0x7e000000, 0x74000000, PGO_FLOW_CONDITIONAL, 5, 9},   /* CB<cc>, CBB<cc>, CBH<cc> */
    {0xfeff0000, 0xd61f0000, PGO_FLOW_INDIRECT_JUMP, 0, 0}, /* BR, BRAA, BRAB */
    {0xfeff0000, 0xd63f0000, PGO_FLOW_CALL, 0, 0},          /* BLR, BLRAA, BLRAB */
    {0xffff0000, 0xd65f0000, PGO_FLOW_RETURN, 0, 0},        /* RET, RETAA, RETAB */
    {0xffc0001f, 0x5500001f, PGO_FLOW_RETURN, 0, 0},        /* RETAASPPC, RETABSPPC */
    {0xffff0000, 0xd69f0000, PGO_FLOW_TRAP, 0, 0},          /* ERET */
    {0xff000000, 0xd4000000, PGO_FLOW_TRAP, 0, 0},          /* SVC, HVC, SMC, BRK, HLT */
};

struct pgo_decoded pgo_aarch64_decode(const uint8_t *bytes, size_t size) {
    uint32_t word;
    if (size < sizeof word)
        return (struct pgo_decoded){.size = 1, .flow = PGO_FLOW_INVALID};
    memcpy(&word, bytes, sizeof word);
    word = GUINT32_FROM_LE(word);
    for (const struct encoding *known = encodings; known < encodings + G_N_ELEMENTS(encodings); known++) {
        if ((word & known->mask) != known->bits)
            continue;
        struct pgo_decoded decoded = {.size = INSTRUCTION_SIZE, .flow = known->flow};
        if (known->offset_width) {
            uint32_t sign = 1U << (known->offset_width - 1),
                     field = word >> known->offset_shift & (2 * sign - 1);
            decoded.is_direct = true;
            decoded.displacement = ((int32_t)(field ^ sign) - (int32_t)sign - 1) * INSTRUCTION_SIZE;
        }
        return decoded;
    }
    return (struct pgo_decoded){.size = INSTRUCTION_SIZE, .flow = PGO_FLOW_NONE};
}
