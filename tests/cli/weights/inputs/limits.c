/* limits.prof says that `caller` inlined each of these, and that `even` and `odd` inlined each other. */
int sink(int);

__attribute__((noinline)) int forbidden(int x) {
    return x > 3 ? sink(x) : 0;
}

__attribute__((weak)) int replaceable(int x) {
    return sink(x);
}

__attribute__((target("avx2"))) int demanding(int x) {
    return sink(x);
}

__attribute__((always_inline)) static inline int forced(int x) {
    return sink(x);
}

int plain(int x) {
    return sink(x);
}

int caller(int x) {
    x += forbidden(x);
    x += replaceable(x);
    x += demanding(x);
    x += plain(x);
    return forced(x);
}

int odd(int x);

int even(int x) {
    return x ? odd(x - 1) : 1;
}

int odd(int x) {
    return x ? even(x - 1) : 0;
}
