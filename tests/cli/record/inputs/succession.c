/* A thread that is not the leader replaces the program, time after time, while the others run or have ended.
 * Usage: succession TIMES */
#include "busy.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long times;

BUSY(work)

static void *succeed(void *program) {
    char rest[24];
    snprintf(rest, sizeof rest, "%ld", times - 1);
    work(2);
    execl(program, program, rest, NULL);
    abort();
}

int main(int argc, char **argv) {
    times = strtol(argv[argc - 1], NULL, 10);
    if (times == 0)
        return 7;
    pthread_t thread;
    pthread_create(&thread, NULL, succeed, argv[0]);
    work(times % 2 ? 2 : 60000);
    pthread_exit(NULL);
}
