#include "record/launch.h"

#include "record/access.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Waits for a byte from `parent`, and answers only if the exec fails. */
G_GNUC_NORETURN static void run_child(char *const *command, const struct pgo_relay *relay, int parent) {
    char go;
    if (read(parent, &go, 1) == 1) {
        pgo_relay_restore_signals(relay);
        execvp(command[0], command);
        int cause = errno;
        send(parent, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(127);
}

static struct pgo_error *start_child(pid_t pid, const char *name, int child) {
    PGO_TRY(pgo_access_check(pid));
    int cause;
    if (send(child, "", 1, MSG_NOSIGNAL) != 1 || read(child, &cause, sizeof cause) != sizeof cause)
        return NULL;
    errno = cause;
    return pgo_error_advise(pgo_error_from_errno(name, "run"),
                            cause == EACCES
                                ? "name a program, and one that you may execute: see chmod +x"
                                : "name an executable on the PATH, or give its path, as in ./program");
}

struct pgo_error *pgo_launch(char *const *command, const struct pgo_relay *relay, pid_t *ret) {
    g_autofree char *path = g_find_program_in_path(command[0]);
    if (path)
        PGO_TRY(pgo_access_check_program(path));
    /* A daemon stays a descendant, so that it can be found, and so that Yama lets it be traced. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return pgo_error_from_errno(command[0], "start");
    pid_t pid = *ret = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(command, relay, ends[1]);
    }
    struct pgo_error *error = pid < 0 ? pgo_error_from_errno(command[0], "start") : NULL;
    close(ends[1]);
    error = error ?: start_child(pid, command[0], ends[0]);
    close(ends[0]);
    if (error && pid > 0)
        waitpid(pid, NULL, 0);
    return error;
}
