/* Usage: spin MILLISECONDS [traced] */
#include "busy.h"

#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(spin)
BUSY(as_debugger)

int main(int argc, char **argv) {
    long milliseconds = strtol(argv[1], NULL, 10);
    if (argc > 2) {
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
