/* Compiles to each kind of branch, and needs no library. */
#define OUT_OF_LINE __attribute__((noinline))

typedef unsigned move(unsigned x);
unsigned walk(const volatile unsigned *values, move *next); // NOLINT(misc-use-internal-linkage)

OUT_OF_LINE static unsigned halve(unsigned x) {
    return x / 2;
}

OUT_OF_LINE static unsigned triple(unsigned x) {
    return halve(3 * x + 1);
}

OUT_OF_LINE static unsigned forward(move *next, unsigned x) {
    return next(x + 1);
}

static inline unsigned step(unsigned x) {
    if (x & 8)
        return triple(x);
    return halve(x) + 1;
}

unsigned walk(const volatile unsigned *values, move *next) {
    unsigned total = 0;
    for (unsigned x; (x = *values++);) {
        total += step(x);
        for (unsigned i = 0; i != *values; i++)
            total += next(i);
        if (total > 99)
            total = forward(next, total);
    }
    return total;
}
