// Functions whose symbols are not the names in the debug information.
// NOLINTBEGIN(misc-use-anonymous-namespace,misc-use-internal-linkage): the symbols depend on the linkage.
#include "marks.h"

#include <cstdio>

static volatile unsigned sink;

struct Widget {
    explicit Widget(unsigned i) {
        sink = i;
        if (i % 4 == 0)
            mark_quarter();
    }
};

struct Gadget {
    __attribute__((noinline)) explicit Gadget(unsigned i) {
        sink = i;
        if (i % 2 == 0)
            mark_half();
    }
};

struct Pair {
    unsigned used, unused;
};

__attribute__((noinline)) static void cloned(const Pair *pair, unsigned constant) {
    sink = constant;
    if (pair->used % 2 == 0)
        mark_half();
}

// GCC inlines the test, and splits off the rest.
static void split(unsigned i) {
    if (__builtin_expect(i % 4 != 0, 1))
        return;
    mark_quarter();
    for (unsigned j = 0; j < sink % 2; j++)
        std::printf("%u %u %u %u %u %u\n", sink, sink, sink, sink, sink, sink);
    if (sink == 7)
        std::printf("%u %u %u %u %u %u\n", sink, sink, sink, sink, sink, sink);
}

__attribute__((noipa)) static void construct(unsigned i) {
    const Widget widget(i);
    const Gadget gadget(i);
}

__attribute__((noipa)) static void call(unsigned i) {
    const Pair pair{i, 0};
    cloned(&pair, 2);
    split(i);
    split(i + 1);
    split(i + 2);
}

int main() {
    for (unsigned i = 0; i < 20000; i++) {
        construct(i);
        call(i);
    }
}
// NOLINTEND(misc-use-anonymous-namespace,misc-use-internal-linkage)
