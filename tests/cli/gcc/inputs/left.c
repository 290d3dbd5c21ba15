/* With right.c, two static functions of one name. */
#include "marks.h"

static volatile unsigned sink;

__attribute__((noipa)) static void step(unsigned i) {
    sink = i;
    if (i % 4 == 0)
        mark_quarter();
}

int main(void) {
    for (unsigned i = 0; i < 40000; i++) {
        step(i);
        if (i < 20000)
            right(i);
    }
}
