#include "work.h"

#include <stdio.h>

__attribute__((noinline)) static unsigned never_run(unsigned x) {
    return work(x) + 1;
}

int main(int argc, char **argv) {
    unsigned total = 0;
    for (int i = 0; i < 400; i++)
        total += argv[argc] ? never_run(total) : work(1);
    printf("%u\n", total);
}
