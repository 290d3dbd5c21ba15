/* One function with two callers. Usage: calls MILLISECONDS */
#include "busy.h"

#include <stdlib.h>

static volatile unsigned state = 1;

__attribute__((noinline)) static unsigned leaf(unsigned steps) {
    while (steps--)
        state = state * 1103515245 + 12345;
    return state >> 16;
}

__attribute__((noinline)) static unsigned often(void) {
    return leaf(1 + (state >> 20) % 4) + 1;
}

__attribute__((noinline)) static unsigned seldom(void) {
    return leaf(1 + (state >> 20) % 8) + 2;
}

int main(int argc, char **argv) {
    long end = cpu_milliseconds() + strtol(argv[argc - 1], NULL, 10);
    do {
        for (int i = 0; i < 100000; i++)
            if (often() % 4 == 0)
                state += seldom();
    } while (cpu_milliseconds() < end);
}
