/* Endless floating-point work, whose branches hang on last bits: chaotic orbits, libm, rounding modes, long
 * double, conversions to and from text, and loops that compilers vectorise. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 64 };

static float weights[COUNT], results[COUNT];
static int order[COUNT];

static int escape_time(double real, double imaginary) {
    double x = 0, y = 0;
    int time = 0;
    for (; time < 40 && x * x + y * y < 4; time++) {
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return time;
}

__attribute__((noinline)) static int count_large(float scale) {
    int count = 0;
    for (int i = 0; i < COUNT; i++)
        results[i] = weights[order[i]] * scale + 0.25F;
    for (int i = 0; i < COUNT; i++)
        if (results[i] > 0.5F)
            weights[i] = results[i] - 0.5F;
    for (int i = 0; i < COUNT; i++)
        count += results[i] > weights[i];
    return count;
}

static double transform(double x, int choice) {
    char text[40];
    switch (choice % 7) {
    case 0:
        return sin(x * 1e3) + cos(x);
    case 1:
        return pow(x, 1.7) + exp(-x) + log(x + 1);
    case 2:
        return (double)(sqrtl(x) * 1e9L / 7 - floorl(x * 1e3L));
    case 3:
        snprintf(text, sizeof text, "%.12g", x);
        return strtod(text, NULL);
    case 4:
        fesetround(choice % 2 ? FE_UPWARD : FE_TONEAREST);
        return atan2(x, 0.3) / 3;
    case 5:
        return count_large((float)x) * x;
    default:
        return escape_time(x - 1, x / 2) * x;
    }
}

int main(void) {
    for (int i = 0; i < COUNT; i++)
        order[i] = i * 37 % COUNT;
    double x = 0.3;
    for (unsigned round = 0;; round++) {
        weights[round % COUNT] = (float)x;
        x = fmod(fabs(transform(x, (int)(x * 1e9))) * 1e3 + round * 1e-7, 1);
    }
}
