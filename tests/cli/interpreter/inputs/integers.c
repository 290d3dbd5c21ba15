/* Endless integer work: sorting, a bytecode loop, division, bit tricks, atomics, thread-local data, longjmp.
 */
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 64 };

static _Thread_local uint64_t state = 1;
static _Atomic uint64_t shared;
static jmp_buf escape;

static uint64_t next(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 20;
}

static int compare(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

__attribute__((noinline)) static uint64_t descend(uint64_t value, int depth) {
    if (depth == 0 && value % 3 == 0)
        longjmp(escape, 1);
    return depth ? descend(value / 3 + 1, depth - 1) ^ descend(value >> 1, depth / 2) : value;
}

static uint64_t apply(int opcode, uint64_t value) {
    switch (opcode % 8) {
    case 0:
        return value / (next() % 1000 + 1);
    case 1:
        return value + __builtin_popcountll(value) + __builtin_ctzll(value | 1ULL << 40);
    case 2:
        return (unsigned __int128)value * next() % 1000003;
    case 3:
        return atomic_fetch_add(&shared, value) ^ __builtin_bswap64(value);
    case 4:
        atomic_compare_exchange_strong(&shared, &value, next());
        return value;
    case 5:
        return (int16_t)value % 77 + (value << next() % 64);
    case 6:
        return setjmp(escape) ? 5 : descend(value, 3);
    default: {
        char text[32];
        snprintf(text, sizeof text, "%lx", value);
        return strtoull(text, NULL, 16) + 1;
    }
    }
}

int main(void) {
    for (uint64_t value = 0;;) {
        int *program = malloc(COUNT * sizeof *program);
        for (int i = 0; i < COUNT; i++)
            program[i] = (int)(next() % 1000);
        qsort(program, COUNT / 4, sizeof *program, compare);
        for (int i = 0; i < COUNT; i++)
            value = apply(program[i] + (int)(value % 2), value);
        free(program);
    }
}
