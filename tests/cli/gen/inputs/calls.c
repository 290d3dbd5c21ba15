/* Calls of every kind that unwinding has to follow. */
#include <stdlib.h>

#define OPAQUE __attribute__((noinline))

static volatile unsigned sink;

OPAQUE unsigned leaf(unsigned x) {
    for (unsigned i = 0; i < 3 + (x & 3); i++)
        sink += x ^ i;
    return sink;
}

/* One way leads from `first_hop` to `leaf` by tail calls, and two from `fork_road`. */
OPAQUE unsigned second_hop(unsigned x) {
    return leaf(x * 3 + sink);
}

OPAQUE unsigned first_hop(unsigned x) {
    return second_hop(x + sink);
}

OPAQUE unsigned left_road(unsigned x) {
    return leaf(x + sink);
}

OPAQUE unsigned right_road(unsigned x) {
    return leaf(x - sink);
}

OPAQUE unsigned fork_road(unsigned x) {
    if (x & 1) {
        sink++;
        return left_road(x);
    }
    return right_road(x);
}

OPAQUE unsigned pong(unsigned depth);

OPAQUE unsigned ping(unsigned depth) {
    sink += depth ? pong(depth - 1) : leaf(depth);
    return sink;
}

unsigned pong(unsigned depth) {
    sink += ping(depth);
    return sink;
}

OPAQUE unsigned branch_out(unsigned depth) {
    if (depth < 2)
        return sink;
    sink += branch_out(depth - 1);
    sink ^= branch_out(depth - 2);
    return sink;
}

static unsigned inlined(unsigned x) {
    return x % 5 ? leaf(x) + 1 : sink;
}

static int compare(const void *left, const void *right) {
    unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
    sink += inlined(a);
    return (a > b) - (a < b);
}

static unsigned (*volatile handlers[])(unsigned) = {leaf, ping};

int main(void) {
    for (unsigned round = 0; round < 1500; round++) {
        sink += first_hop(round);
        sink += fork_road(round);
        sink += inlined(round);
        sink += handlers[round & 1](round % 8);
        sink += branch_out(round % 7);
        unsigned items[] = {round * 7 % 5, round % 3, round * 3 % 7, 2};
        qsort(items, sizeof items / sizeof *items, sizeof *items, compare);
    }
    return 0;
}
