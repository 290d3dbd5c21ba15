/* A small interpreter: a switch, a computed goto, recursion, calls through pointers, tail calls and a cold
 * path. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static unsigned state = 1;

APART static unsigned roll(void) {
    state = state * 1103515245 + 12345;
    return state >> 16;
}

__attribute__((cold)) APART static void complain(unsigned value) {
    (void)fprintf(stderr, "rare: %u\n", value);
}

APART static unsigned operate(unsigned operation, unsigned value) {
    switch (operation % 7) {
    case 0:
        return value + roll();
    case 1:
        return value * 3;
    case 2:
        return value >> 2;
    case 3:
        return roll();
    case 4:
        return value ^ state;
    case 5:
        return value - 77;
    default:
        return value / 5;
    }
}

APART static unsigned thread(unsigned value) {
    static const void *const steps[] = {&&add, &&shift, &&done};
    goto *steps[roll() % 3];
add:
    value += 9;
    goto *steps[roll() % 3];
shift:
    value <<= 1;
    goto *steps[roll() % 3];
done:
    return value;
}

/* The code after the recursive call is also the target of the test's jump, and so starts a block. */
APART static void descend(unsigned depth) {
    if (depth)
        descend(depth - 1);
    state += roll();
}

APART static unsigned guarded(unsigned value) {
    if (value % 4096 == 1) {
        complain(value);
        value += roll();
    }
    return value + roll() % 8;
}

int main(int count, char **words) {
    unsigned (*const volatile stages[])(unsigned) = {thread, guarded};
    unsigned value = count;
    for (unsigned i = 0; i < 20000; i++) {
        value = stages[roll() % 2](operate(roll(), value));
        descend(value % 4);
        value += strlen(words[value % count]);
    }
    return printf("%u\n", value) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
