/* Usage: spin MILLISECONDS [traced|undumpable] */
#include "busy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(spin)
BUSY(as_debugger)

int main(int argc, char **argv) {
    long milliseconds = strtol(argv[1], NULL, 10);
    const char *mode = argc > 2 ? argv[2] : "";
    if (strcmp(mode, "undumpable") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(mode, "traced") == 0) {
        int status;
        if (fork() != 0) {
            as_debugger(milliseconds);
            return wait(&status) < 0 || status != 0;
        }
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            return 1;
    }
    spin(milliseconds);
}
