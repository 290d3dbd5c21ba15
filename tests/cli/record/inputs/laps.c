/* A lap has eight taken branches, and runs each line of main's loop once. Nearly all of its time goes to one
 * instruction, so nearly every burst starts at the same place. */
#include <stdint.h>

static volatile uint64_t sink;

__attribute__((noinline)) static void slow(void) {
    __asm__ volatile("mfence");
}

__attribute__((noinline)) static void quick(void) {
    sink = 1;
}

int main(void) {
#pragma nounroll
    for (int lap = 0; lap < 10000000; lap++) {
        slow();
        quick();
        quick();
        __asm__ volatile("jmp 1f; ud2; 1:");
    }
}
