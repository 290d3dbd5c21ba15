#include "record/access.h"

#include "record/proc.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define AS_ROOT "run pgokit as root, or with CAP_SYS_PTRACE"

static struct pgo_error *forbidden(const char *call) {
    return pgo_error_advise(
        pgo_error_create("the system call %s is forbidden here: %s", call, g_strerror(errno)),
        "allow ptrace and process_vm_readv in the seccomp profile: `--cap-add=SYS_PTRACE` for Docker or "
        "Podman, "
        "the SYS_PTRACE capability for Kubernetes, `SystemCallFilter=ptrace process_vm_readv` for systemd");
}

/* Documentation/admin-guide/LSM/Yama.rst */
static int yama_scope(void) {
    g_autofree char *scope = NULL;
    return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL)
               ? g_ascii_digit_value(*scope)
               : 0;
}

/* The files of a process that has changed its privileges belong to root. */
static bool is_privileged(pid_t tid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", tid);
    struct stat memory;
    return stat(path, &memory) == 0 && memory.st_uid != geteuid();
}

struct pgo_error *pgo_access_explain(pid_t tid) {
    struct pgo_thread_state state;
    pid_t tracer = (pid_t)pgo_proc_status(tid, "TracerPid", 10);
    bool is_foreign = pgo_proc_status(tid, "Uid", 10) != getuid(), is_out_of_reach = is_privileged(tid);
    /* A thread that is on its way out has given up its memory. One that we trace was held under the id that
     * it had before an exec, and has yet to report. */
    if (tracer == getpid() || !pgo_proc_status(tid, "VmSize", 10) || !pgo_proc_state(tid, &state))
        return NULL;
    g_autofree char *who = g_strdup_printf("%s (%d) cannot be traced", state.name, tid);
    if (tracer)
        return pgo_error_advise(
            pgo_error_create("%s: ptrace is in use on it already, by process %d", who, tracer),
            "a thread has one tracer at most: run it without a debugger or strace");
    if (is_foreign)
        return pgo_error_advise(pgo_error_create("%s: it belongs to another user", who), AS_ROOT);
    if (is_out_of_reach)
        return pgo_error_advise(
            pgo_error_create("%s: it is setuid, has capabilities, or has made itself undumpable", who),
            AS_ROOT);
    int scope = yama_scope();
    if (scope == 1)
        return pgo_error_advise(
            pgo_error_create("%s: kernel.yama.ptrace_scope is 1, which allows only descendants", who),
            "start it with `pgokit record -- COMMAND`, set that sysctl to 0, or " AS_ROOT);
    if (scope > 1)
        return pgo_error_advise(pgo_error_create("%s: kernel.yama.ptrace_scope is %d", who, scope),
                                "set that sysctl to 1; from 3, that takes a reboot");
    return pgo_error_advise(pgo_error_create("%s: ptrace is not permitted", who),
                            "allow ptrace in the AppArmor or SELinux policy, or " AS_ROOT);
}

static struct pgo_error *check_proc(pid_t pid) {
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    if (!self || strtol(self, NULL, 10) != getpid())
        return pgo_error_advise(pgo_error_create("/proc is missing, or belongs to another PID namespace"),
                                "mount it in this one, as `unshare --mount-proc` does");
    g_autofree char *clock = pgo_proc_read(pid, "schedstat"), *children = pgo_proc_read(pid, "children");
    if (clock && children)
        return NULL;
    return pgo_error_advise(pgo_error_create("/proc/%d lacks `schedstat` or `children`", pid),
                            "use a kernel with CONFIG_SCHED_INFO and CONFIG_PROC_CHILDREN");
}

struct pgo_error *pgo_access_check(pid_t pid) {
    /* Requests that cannot succeed tell a forbidden call by how they fail. */
    char byte = 0;
    if (ptrace(PTRACE_CONT, getpid(), NULL, NULL) != 0 && errno != ESRCH)
        return forbidden("ptrace");
    if (!pgo_proc_peek(getpid(), (uint64_t)&byte, &byte, 1))
        return forbidden("process_vm_readv");
    PGO_TRY(check_proc(pid));
    bool is_denied = !pgo_proc_peek(pid, 0, &byte, 1) && errno == EPERM;
    return is_denied || pgo_proc_status(pid, "TracerPid", 10) ? pgo_access_explain(pid) : NULL;
}

struct pgo_error *pgo_access_check_program(const char *path) {
    struct stat file;
    struct statvfs volume;
    if (stat(path, &file) != 0 || statvfs(path, &volume) != 0 || volume.f_flag & ST_NOSUID ||
        pgo_proc_status(getpid(), "NoNewPrivs", 10) ||
        pgo_proc_status(getpid(), "CapEff", 16) >> CAP_SYS_PTRACE & 1)
        return NULL;
    bool is_setuid = file.st_mode & S_ISUID && file.st_uid != geteuid();
    if (!is_setuid && !(file.st_mode & S_ISGID && file.st_gid != getegid()))
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s cannot be traced: it is %s", path, is_setuid ? "setuid" : "setgid"),
        "record a copy without that bit, or " AS_ROOT);
}
