#include <stdbool.h>

/* instcombine turns this product into a select, which has no weights. */
int pick(bool wanted, int x) {
    return wanted * x;
}

int twice(int a, int b) {
    return pick(a > 7, b) + pick(b > 9, a);
}
