// Calls that are easy to break by inlining them. promoted.prof has inlinees for each.
#include <cstdio>

struct Big {
    long parts[4];
};

extern "C" {

void raise_if(int x) {
    if (x)
        throw x;
}

long first_part(Big big) {
    return big.parts[0];
}

long pointee(const long *pointer) {
    return *pointer;
}

void (*volatile raiser)(int) = raise_if;
long (*volatile by_value)(Big) = first_part;
long (*volatile by_pointer)(const long *) = pointee;

// Only the function as a whole does not throw.
int catcher(int x) noexcept {
    try {
        raiser(x);
        return 0;
    } catch (...) {
        return 1;
    }
}

// One location and one LLVM type, but two ways to pass the argument.
#define BOTH(big) (100 * by_value(big) + by_pointer(&(big).parts[1]))

long both(Big big) {
    return BOTH(big);
}

int leaf(int x) {
    return x * 3;
}

int middle(int x) {
    return leaf(x);
}

int labelled(int x) {
    void *volatile place = &&here;
here:
    return place ? x : 0;
}

__attribute__((flatten)) int flat(int x) {
    return middle(x) + labelled(x);
}
}

int main() {
    std::printf("%d %ld %d\n", catcher(1), both({{2, 1}}), flat(5));
}
