#include "record/proc.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* /proc/TID alone would describe the whole process, at a cost for each of its threads. */
static int open_of_thread(pid_t tid, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", tid, tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

char *pgo_proc_read(pid_t tid, const char *name) {
    enum { STEP = 4096 };
    int fd = open_of_thread(tid, name);
    if (fd < 0)
        return NULL;
    struct pgo_buffer text = {0};
    for (ssize_t size; (size = read(fd, pgo_buffer_room(&text, STEP), STEP)) > 0;)
        text.len += size;
    close(fd);
    *pgo_buffer_room(&text, 1) = '\0';
    return text.at;
}

uint64_t pgo_proc_status(pid_t tid, const char *field, unsigned base) {
    g_autofree char *status = pgo_proc_read(tid, "status"), *label = g_strconcat("\n", field, ":", NULL);
    const char *line = status ? strstr(status, label) : NULL;
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

bool pgo_proc_has_handler(pid_t tid, int signal) {
    return pgo_proc_status(tid, "SigCgt", 16) >> (signal - 1) & 1;
}

/* Fields are numbered as in proc(5). `state` points at the third. */
static long stat_field(const char *state, int number) {
    for (int at = 3; at < number && state; at++)
        state = strchr(state + 1, ' ');
    return state ? strtol(state, NULL, 10) : 0;
}

bool pgo_proc_state(pid_t tid, struct pgo_thread_state *ret) {
    enum { FLAGS = 9, THREAD_COUNT = 20, START_TIME = 22, PROCESSOR = 39, PF_EXITING = 4 };
    g_autofree char *stat = pgo_proc_read(tid, "stat");
    /* The name may itself hold parentheses. */
    char *name = stat ? strchr(stat, '(') : NULL, *name_end = name ? strrchr(name, ')') : NULL;
    if (!name_end)
        return false;
    *name_end = '\0';
    g_strlcpy(ret->name, name + 1, sizeof ret->name);
    const char *state = name_end + 2;
    ret->is_runnable = *state == 'R';
    ret->has_ended = *state == 'Z' || *state == 'X';
    ret->is_ending = stat_field(state, FLAGS) & PF_EXITING && !ret->has_ended;
    ret->age =
        pgo_read_clock(CLOCK_BOOTTIME) - stat_field(state, START_TIME) * (PGO_SECOND / sysconf(_SC_CLK_TCK));
    ret->thread_count = stat_field(state, THREAD_COUNT);
    ret->processor = (int)stat_field(state, PROCESSOR);
    return true;
}

void pgo_proc_threads(pid_t pid, pgo_pids *ret) {
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        PGO_PUSH(*ret, (pid_t)strtol(name, NULL, 10));
}

void pgo_proc_children(pid_t tid, pgo_pids *ret) {
    g_autofree char *list = pgo_proc_read(tid, "children");
    char *at = list;
    for (pid_t child; at && (child = (pid_t)strtol(at, &at, 10));)
        PGO_PUSH(*ret, child);
}

int pgo_proc_open_clock(pid_t tid) {
    return open_of_thread(tid, "schedstat");
}

/* Documentation/scheduler/sched-stats.rst: the time run, the time waited, and the turns. */
bool pgo_proc_read_clock(int clock, struct pgo_thread_clock *ret) {
    char text[80], *at = text;
    ssize_t size = pread(clock, text, sizeof text - 1, 0);
    if (size <= 0)
        return false;
    text[size] = '\0';
    ret->nanoseconds = strtoll(at, &at, 10);
    ret->turns = strtoull(strrchr(at, ' ') ?: at, NULL, 10);
    return true;
}

bool pgo_proc_peek(pid_t tid, uint64_t address, void *bytes, size_t size) {
    const struct iovec local = {bytes, size}, remote = {(void *)address, size};
    errno = EFAULT; /* for a partial read */
    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}
