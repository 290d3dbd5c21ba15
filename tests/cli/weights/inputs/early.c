/* In early.prof, `top` inlines all others and `remote`, whose own copy of `middle` called another. */
void remote(void);

int leaf(int x) {
    return x + 1;
}

__attribute__((noinline)) int inner(int x) {
    return leaf(x);
}

__attribute__((always_inline)) static inline int middle(int x) {
    return inner(x);
}

int top(int x) {
    remote();
    return middle(x);
}
