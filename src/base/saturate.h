/* Arithmetic on counts, which stop at the largest value where plain integers would wrap. */
#pragma once

#include <stdint.h>

static inline uint64_t pgo_saturating_add(uint64_t a, uint64_t b) {
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t pgo_saturating_multiply(uint64_t a, uint64_t b) {
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline void pgo_accumulate(uint64_t *sum, uint64_t count) {
    *sum = pgo_saturating_add(*sum, count);
}
