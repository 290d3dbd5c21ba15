/* The operations of the arithmetic family, and the flags that they leave. */
#pragma once

#include "record/interpreter/flags.h"

enum pgo_operation {
    PGO_ADD,
    PGO_SUB,
    PGO_CMP,
    PGO_INC,
    PGO_DEC,
    PGO_NEG,
    PGO_NOT,
    PGO_AND,
    PGO_TEST,
    PGO_OR,
    PGO_XOR,
    PGO_SHL,
    PGO_SHR,
    PGO_SAR
};

enum { PGO_UNDEFINED_BY_IMUL = PGO_ALL_FLAGS & ~(PGO_CF | PGO_OF) };

/* `count` is that of a shift, from 1 to 63. */
PGO_INLINE unsigned pgo_undefined_flags(enum pgo_operation operation, unsigned size, uint64_t count) {
    if (operation >= PGO_SHL)
        return PGO_AF | (count > 1 ? PGO_OF : 0) | (count >= 8 * size ? PGO_CF : 0);
    return operation >= PGO_AND ? PGO_AF : 0;
}

/* The flags that `cmp` would set. */
struct pgo_flags pgo_flags_of_comparison(unsigned size, uint64_t left, uint64_t right);
