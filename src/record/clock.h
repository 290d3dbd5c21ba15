/* The recorder's times are in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define PGO_MICROSECOND INT64_C(1000)
#define PGO_MILLISECOND (1000 * PGO_MICROSECOND)
#define PGO_SECOND (1000 * PGO_MILLISECOND)

static inline int64_t pgo_read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * PGO_SECOND + time.tv_nsec;
}

static inline int64_t pgo_now(void) {
    return pgo_read_clock(CLOCK_MONOTONIC);
}
