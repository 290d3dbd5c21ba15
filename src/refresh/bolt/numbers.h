/* Hashing and rounding. Private to this folder. */
#pragma once

#include "base/hash.h"

#include <math.h>
#include <stdint.h>

/* A hash of the two, in this order. It is never 0. */
static inline uint32_t pgo_mix32(uint32_t hash, uint32_t value) {
    uint64_t mixed = pgo_scatter((uint64_t)hash << 32 | value);
    return (uint32_t)((mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32) ?: 1;
}

/* Saturates. */
static inline uint64_t pgo_round(double count) {
    return count < 0x1p64 ? (uint64_t)round(count) : UINT64_MAX;
}
