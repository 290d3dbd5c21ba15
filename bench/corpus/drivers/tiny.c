/* The smallest useful input: a few functions. Usage: tiny SEED ROUNDS. Prints a checksum. */
#include <stdio.h>
#include <stdlib.h>

static unsigned long successor(unsigned long number) {
    return number % 2 ? 3 * number + 1 : number / 2;
}

__attribute__((noinline)) static unsigned long divisors(unsigned long number) {
    unsigned long count = 0;
    for (unsigned long divisor = 1; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            count += divisor * divisor == number ? 1 : 2;
    return count;
}

__attribute__((noinline)) static unsigned long walk(unsigned long number) {
    unsigned long sum = 0;
    for (; number > 1; number = successor(number))
        if (number < 100)
            sum += divisors(number);
    return sum;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    unsigned long first = strtoul(argv[1], NULL, 10), checksum = 0;
    for (unsigned long i = 100 * strtoul(argv[2], NULL, 10); i > 0; i--)
        checksum = checksum * 31 + walk(first + i);
    printf("%lu\n", checksum);
    return 0;
}
