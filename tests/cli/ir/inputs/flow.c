/* Control flow that gives one line many blocks and many calls. */
#define CLAMP(x) ((x) < low() ? low() : (x) > high() ? high() : (x))
#define FOUR_TIMES(x) ((x) + (x) + (x) + (x))

struct big {
    int items[20];
};

int low(void), high(void);
_Noreturn void stop(void);

int clamp(int x) {
    return CLAMP(x) + CLAMP(x + 1);
}

/* Discriminators above 31 take a longer encoding. */
int many_calls(void) {
    return FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(low())));
}

int choose(int x, int (*callback)(int), struct big *a, const struct big *b) {
    switch (x) {
    case 1:
    case 2:
        return callback(low());
    case 3:
        return x > high() ? (*a = *b).items[0] : __builtin_popcount(low());
    default:
        stop();
    }
unused:
    return high();
}

int computed_goto(int x) {
    static void *const labels[] = {&&even, &&odd};
    goto *labels[x & 1];
even:
    return low();
odd:
    return high();
}

int asm_goto(void) {
    __asm__ volatile("");
    __asm__ goto("" : : : : taken);
    return low();
taken:
    return high();
}

/* One line number in two files. */
int two_files(int x) {
#line 70 "one.c"
    x = x ? low() : 1;
#line 70 "two.c"
    return x ? high() : 2;
}
