/* Calls through a word that is no address, again and again, and recovers. Usage: stray MILLISECONDS */
#include "busy.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

static sigjmp_buf recovery;
static void (*volatile secret)(void) = (void (*)(void))0x5ec2e75ec2e7;

static void recover(int number) {
    siglongjmp(recovery, number);
}

int main(int argc, char **argv) {
    signal(SIGSEGV, recover);
    const long end = cpu_milliseconds() + strtol(argv[argc - 1], NULL, 10);
    sigsetjmp(recovery, 1);
    if (cpu_milliseconds() >= end)
        return 0;
    for (volatile int i = 0; i < 5000; i++) {
    }
    secret();
}
