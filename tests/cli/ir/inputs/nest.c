void sink(int);

static inline __attribute__((always_inline)) void inner(int x) {
    if (x)
        sink(x);
}

static inline __attribute__((always_inline)) void middle(int x) {
    inner(x);
}

void outer(int x, void (*callback)(void)) {
    middle(x), middle(x + 1);
    callback(), callback();
}
