/* The ratio of two counts. */
#pragma once

#include <stdint.h>

/* `part` / `whole`, or 0 of nothing. */
static inline double pgo_share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}
