/* Lines whose instructions do not run as often as they do. */
#include "marks.h"

#include <stdio.h>

#define CHECK(condition)  \
    do {                  \
        mark_always();    \
        if (!(condition)) \
            mark_never(); \
    } while (0)

static volatile unsigned sink;

__attribute__((noipa)) static void macro(unsigned i) {
    sink = i;
    CHECK(sink < 1000000);
    sink = 0;
}

__attribute__((noipa)) static void unrolled(void) {
#pragma GCC unroll 4
    for (unsigned i = 0; i < 8; i++)
        mark_loop();
}

__attribute__((noipa)) static unsigned hoisted(unsigned limit, unsigned factor) {
    unsigned sum = 0;
    for (unsigned i = 0; i < limit; i++) {
        unsigned invariant = factor * factor;
        sink = invariant;
        sum += sink;
    }
    return sum;
}

/* clang-format off */
__attribute__((noipa)) static void one_line(unsigned limit) {
    for (unsigned i = 0; i < limit; i++) mark_loop();
}
/* clang-format on */

/* Each is too large for the early inliner, and is inlined later because it is called once. */
static void inner(unsigned i) {
    sink = sink * 3 + sink * 5 + sink * 7 + sink * 11 + sink * 13;
    if (i % 4 == 0)
        mark_quarter();
}

static void middle(unsigned i) {
    sink = sink * 3 + sink * 5 + sink * 7 + sink * 11 + sink * 13;
    inner(i);
}

static void outer(unsigned i) {
    sink = sink * 3 + sink * 5 + sink * 7 + sink * 11 + sink * 13;
    middle(i);
}

__attribute__((noipa)) static void chain(unsigned i) {
    outer(i);
}

int main(void) {
    unsigned sum = 0;
    for (unsigned i = 0; i < 20000; i++) {
        macro(i);
        unrolled();
        sum += hoisted(5, i);
        one_line(3);
        chain(i);
    }
    printf("%u\n", sum);
}
