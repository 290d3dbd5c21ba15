/* Spends CPU time in a thread, a child, an orphan, two plugins that share an address, and another program.
 * Usage: family FIRST.so SECOND.so PROGRAM [ARG...] */
#include "busy.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { MILLISECONDS = 60 };

BUSY(in_main)
BUSY(in_thread)
BUSY(in_child)
BUSY(in_orphan)

static void *run_thread(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    in_thread(MILLISECONDS);
    return unused;
}

static void run_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    void (**entry)(long) = dlsym(plugin, "entry");
    (*entry)(MILLISECONDS);
    dlclose(plugin);
}

static void run_descendants(void) {
    int ends[2];
    char byte;
    pipe(ends);
    if (fork() == 0) {
        in_child(MILLISECONDS);
        if (fork() == 0)
            in_orphan(MILLISECONDS);
        _exit(0);
    }
    close(ends[1]);
    read(ends[0], &byte, 1);
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    in_main(MILLISECONDS);
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    run_descendants();
    run_plugin(argv[1]);
    run_plugin(argv[2]);
    return execv(argv[3], argv + 3);
}
