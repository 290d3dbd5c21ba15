/* Two releases of a program: the second is built with -DNEW. */
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline)) static
#define INLINED __attribute__((always_inline)) static inline
#ifdef NEW
#define classify categorize
#define WAS_APART INLINED
#define WAS_INLINED APART
#else
#define WAS_APART APART
#define WAS_INLINED INLINED
#endif

static volatile unsigned sink, limit = 1000000;

APART void note(unsigned x) {
    sink += x;
}

APART void warn(unsigned x) {
    sink ^= x;
}

APART unsigned classify(unsigned x) {
    if (x % 16 == 3)
        warn(x);
    if (x % 8 != 5)
        note(x + 7);
    return x >> 3;
}

WAS_APART void absorbed(unsigned x) {
    if (x % 32 != 9)
        note(x * 5);
    if (x % 64 == 1)
        warn(x - 2);
    sink--;
}

WAS_INLINED void extracted(unsigned x) {
    if (x % 128 > 10)
        warn(x * 9);
    if ((x & 0x700) == 0x100)
        note(x - 11);
    sink++;
}

static void (*volatile handlers[])(unsigned) = {note, note, note, warn};

APART void edited(unsigned x) {
#ifdef NEW
    if (sink == limit && x == 0)
        abort();
#endif
    for (unsigned i = 0; i < x % 4; i++)
        handlers[(x >> 4) % 4](i);
    switch ((x >> 8) % 16) {
    case 0:
        warn(1);
        break;
    case 1:
        note(classify(x));
        break;
    case 2:
        sink *= 3;
        break;
    case 3:
        sink = sink / 7;
        break;
    case 4:
        sink <<= 2;
        break;
    default:
        sink += classify(x + 1);
    }
    absorbed(x);
    extracted(x);
}

int main(int argc, char **argv) {
    unsigned x = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    for (int i = 0; i < 20000; i++) {
        x = x * 1664525 + 1013904223;
        edited(x >> 12);
    }
    printf("%u\n", sink);
    return 0;
}
