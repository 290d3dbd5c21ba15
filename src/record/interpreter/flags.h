/* The status flags, laid out as `lahf; seto %al` leaves them in AX. The processor computes them that way for
 * less than it would cost to put the work off. */
#pragma once

#include "record/interpreter/step.h"

enum {
    PGO_OF = 1 << 0,
    PGO_CF = 1 << 8,
    PGO_PF = 1 << 10,
    PGO_AF = 1 << 12,
    PGO_ZF = 1 << 14,
    PGO_SF = 1 << 15,
    PGO_ALL_FLAGS = PGO_OF | PGO_CF | PGO_PF | PGO_AF | PGO_ZF | PGO_SF,
};

/* Flags that the manual leaves undefined are unknown. */
struct pgo_flags {
    uint16_t values, unknown;
};

static inline uint16_t pgo_flags_from_rflags(uint64_t rflags) {
    return ((rflags << 8 & 0xff00) | (rflags >> 11 & 1)) & PGO_ALL_FLAGS;
}

/* Takes the flags in `which` from `from`. */
PGO_INLINE void pgo_flags_update(struct pgo_flags *flags, unsigned which, struct pgo_flags from) {
    unsigned kept = PGO_ALL_FLAGS & ~which;
    *flags = (struct pgo_flags){(flags->values & kept) | (from.values & ~kept),
                                (flags->unknown & kept) | (from.unknown & ~kept)};
}

/* `condition` is the low four bits of the opcode of a jcc, setcc or cmovcc. */
PGO_INLINE unsigned pgo_condition_flags(unsigned condition) {
    static const uint16_t tested[] = {PGO_OF, PGO_CF, PGO_ZF,          PGO_CF | PGO_ZF,
                                      PGO_SF, PGO_PF, PGO_SF | PGO_OF, PGO_SF | PGO_OF | PGO_ZF};
    return tested[condition / 2];
}

PGO_INLINE bool pgo_condition_is_unknown(unsigned condition, struct pgo_flags flags) {
    return flags.unknown & pgo_condition_flags(condition);
}

PGO_INLINE bool pgo_condition_holds(unsigned condition, struct pgo_flags flags) {
    unsigned set = flags.values & pgo_condition_flags(condition);
    /* Where both the sign and the overflow count, they cancel. */
    bool cancel = (set & (PGO_SF | PGO_OF)) == (PGO_SF | PGO_OF);
    return ((set & (cancel ? PGO_ZF : PGO_ALL_FLAGS)) != 0) != condition % 2;
}
