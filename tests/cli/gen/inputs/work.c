/* A little of all that shapes a profile: nested inlining, an unrolled loop, several blocks on a line,
 * a jump table, direct, indirect and tail calls, a callback from libc, and code that never runs. */
#include "work.h"

#include <stdio.h>
#include <stdlib.h>

#define OUT_OF_LINE __attribute__((noinline))

enum { SIZE = 96 };
static unsigned table[SIZE];

static inline unsigned scramble(unsigned x) {
    return x & 4 ? x * 2654435761U : x ^ (x >> 7);
}

static inline unsigned step(unsigned x) {
    return scramble(x + 1) + scramble(x * 3);
}

OUT_OF_LINE static unsigned sum(const unsigned *values, unsigned count) {
    unsigned total = 0;
    for (unsigned i = 0; i < count; i++)
        total += values[i] >> 3;
    return total;
}

OUT_OF_LINE static unsigned halve(unsigned x) {
    return x / 2;
}

OUT_OF_LINE static unsigned triple(unsigned x) {
    return halve(3 * x + 1);
}

OUT_OF_LINE __attribute__((cold)) static void complain(unsigned x) {
    fprintf(stderr, "rare: %u\n", x % 2);
}

OUT_OF_LINE static unsigned dispatch(unsigned x) {
    switch (x % 7) {
    case 0:
        return step(x);
    case 1:
        return halve(x) + 9;
    case 2:
        return x << 2;
    case 3:
        return triple(x) ^ 5;
    case 5:
        return sum(table, x % SIZE);
    default:
        if (x == 123456789)
            complain(x);
        return ~x;
    }
}

static int ascending(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

unsigned work(unsigned rounds) {
    static unsigned (*volatile const moves[])(unsigned) = {halve, triple, dispatch, dispatch};
    unsigned x = 1;
    while (rounds--) {
        for (unsigned i = 0; i < SIZE; i++)
            table[i] = x = step(x) + moves[x >> 9 & 3](x + i);
        qsort(table, SIZE / 4, sizeof *table, ascending);
    }
    return x;
}
