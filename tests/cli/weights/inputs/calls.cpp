// A program whose hot calls behave differently for each caller, throw, and go through pointers.
#include <cstdio>
#include <stdexcept>

#define APART __attribute__((noinline))

struct Wide {
    long parts[4];
};

APART static long slow(long x) {
    return x * 7 % 1009;
}

static long fold(long x, long limit) {
    if (x % 16 < limit)
        return slow(x) + 1;
    if (x < 0)
        throw std::range_error("negative");
    return x >> 1;
}

static long fold_more(long x, long limit) {
    return fold(x, limit) + x;
}

static Wide spread(Wide wide, long x) {
    wide.parts[x & 3] += fold(x, 8);
    return wide;
}

static Wide gather(Wide wide, long x) {
    wide.parts[0] ^= x;
    return wide;
}

Wide (*volatile steps[2])(Wide, long) = {spread, gather};
volatile long low = 1, high = 15;

APART long mostly_fast(long x) {
    return fold_more(x, low);
}

APART long mostly_slow(long x) {
    return fold_more(x, high);
}

APART long guarded(Wide &wide, long x) {
    try {
        wide = steps[x % 3 == 0](wide, x);
        return wide.parts[1];
    } catch (const std::range_error &) {
        return -1;
    }
}

int main() {
    Wide wide = {};
    long total = guarded(wide, -17);
    for (long i = 0; i < 20000; i++)
        total += mostly_fast(i) + mostly_slow(i) + guarded(wide, i) % 5;
    std::printf("%ld %ld\n", total, wide.parts[0]);
}
