/* Multiplicative hashing of numbers: Knuth, The Art of Computer Programming, volume 3, section 6.4. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Every bit of `key` affects the high bits of the result; the low bits are poor. */
static inline uint64_t pgo_scatter(uint64_t key) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return key * golden_ratio;
}

/* An index into a table of 2^`bits` slots; `bits` is at least 1. */
static inline size_t pgo_slot_for(uint64_t key, unsigned bits) {
    return pgo_scatter(key) >> (64 - bits);
}
