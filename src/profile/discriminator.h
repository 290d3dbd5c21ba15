/* LLVM's DWARF discriminators, as llvm/Support/Discriminator.h and llvm/IR/PseudoProbe.h define them.
 *
 * An ordinary one packs a base, a duplication factor and a copy id, from the low bit up. A field that starts
 * with a 1 is that one bit and means 0; any other is 7 bits wide, or 14 if its bit 6 is set. */
#pragma once

#include "profile/samples.h"

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t pgo_discriminator_first_field(uint32_t packed) {
    if (packed & 1)
        return 0;
    return (packed >> 1 & 0x1f) | (packed & 0x40 ? packed >> 2 & 0xfe0 : 0);
}

/* Three empty fields with more above them: the discriminator holds a call's probe. */
static inline bool pgo_discriminator_is_probe(uint32_t packed) {
    return (packed & 7) == 7 && packed > 7;
}

static inline bool pgo_discriminator_probe_has_base(uint32_t packed) {
    return packed >> 28 & 1;
}

static inline uint32_t pgo_discriminator_probe_index(uint32_t packed) {
    return packed >> 3 & (pgo_discriminator_probe_has_base(packed) ? 0x1fff : 0xffff);
}

/* The share of the probe's count that falls to this copy of the call. */
static inline uint32_t pgo_discriminator_probe_percent(uint32_t packed) {
    return packed >> 19 & 0x7f;
}

/* The part that a line profile keys on, unless it is flow-sensitive. */
static inline uint32_t pgo_discriminator_base(uint32_t packed) {
    if (!pgo_discriminator_is_probe(packed))
        return pgo_discriminator_first_field(packed);
    return pgo_discriminator_probe_has_base(packed) ? packed >> 16 & 7
                                                    : pgo_discriminator_probe_index(packed);
}

/* How many iterations of the source's loop one pass through the unrolled or vectorised code stands for. */
static inline uint32_t pgo_discriminator_duplication_factor(uint32_t packed) {
    unsigned base_width = packed & 0x40 ? 14 : 7;
    return pgo_discriminator_first_field(packed >> (packed & 1 ? 1 : base_width)) ?: 1;
}

/* What a line profile keys code on, in a function that is declared at `first_line`. */
static inline struct pgo_location pgo_line_location(uint32_t line, uint32_t first_line,
                                                    uint32_t discriminator, bool flow_sensitive) {
    return (struct pgo_location){(line - first_line) & UINT16_MAX,
                                 flow_sensitive ? discriminator : pgo_discriminator_base(discriminator)};
}
