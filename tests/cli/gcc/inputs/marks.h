/* Calls that stay in the code, so that tests can find their blocks in GCC's dumps. */
#pragma once

#define MARK(name)                                          \
    __attribute__((noipa, unused)) static void name(void) { \
        __asm__ volatile("");                               \
    }

MARK(mark_never)
MARK(mark_quarter)
MARK(mark_half)
MARK(mark_always)
MARK(mark_loop)

/* In right.c. */
void right(unsigned i);
