/* Work that lasts for a given CPU time, however loaded the machine is. */
#pragma once

#include <time.h>

static inline long cpu_milliseconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* Defines a function with a hot loop of its own. */
#define BUSY(name)                                                                    \
    __attribute__((noinline)) static void name(long milliseconds) {                   \
        for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;) \
            for (volatile int i = 0; i < 100000; i++) {                               \
            }                                                                         \
    }
