#include "marks.h"

static volatile unsigned sink;

__attribute__((noipa)) static void step(unsigned i) {
    sink = i;
    if (i % 2 == 0)
        mark_half();
}

void right(unsigned i) {
    step(i);
    sink = 0;
}
