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

static void close_file(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Opens `*fd` if it is not open. A file of one line comes whole in one read; a list may come in any pieces.
 */
static char *read_anew(pid_t tid, const char *name, int *fd, bool is_list) {
    enum { STEP = 4096 };
    if (*fd < 0 && (*fd = open_of_thread(tid, name)) < 0)
        return NULL;
    struct pgo_buffer text = {0};
    ssize_t size;
    do {
        size = pread(*fd, pgo_buffer_room(&text, STEP), STEP, (off_t)text.len);
        text.len += MAX(size, 0);
    } while (size > 0 && is_list);
    *pgo_buffer_room(&text, 1) = '\0';
    return text.at;
}

char *pgo_proc_read(pid_t tid, const char *name) {
    PGO_GUARD(close_file) int fd = -1;
    return read_anew(tid, name, &fd, true);
}

void pgo_proc_files_rest(struct pgo_proc_files *files) {
    close_file(&files->state);
    close_file(&files->children);
}

void pgo_proc_files_deinit(struct pgo_proc_files *files) {
    pgo_proc_files_rest(files);
    close_file(&files->clock);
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

bool pgo_proc_read_state(struct pgo_proc_files *files, struct pgo_thread_state *ret) {
    enum { FLAGS = 9, THREAD_COUNT = 20, START_TIME = 22, PROCESSOR = 39, PF_EXITING = 4 };
    g_autofree char *stat = read_anew(files->tid, "stat", &files->state, false);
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

bool pgo_proc_state(pid_t tid, struct pgo_thread_state *ret) {
    PGO_GUARD(pgo_proc_files_deinit) struct pgo_proc_files files = pgo_proc_files_of(tid);
    return pgo_proc_read_state(&files, ret);
}

void pgo_proc_list(pid_t pid, const char *folder_name, pgo_pids *ret) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, folder_name);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        PGO_PUSH(*ret, (pid_t)strtol(name, NULL, 10));
}

void pgo_proc_read_children(struct pgo_proc_files *files, pgo_pids *ret) {
    g_autofree char *list = read_anew(files->tid, "children", &files->children, true);
    char *at = list;
    for (pid_t child; at && (child = (pid_t)strtol(at, &at, 10));)
        PGO_PUSH(*ret, child);
}

/* Documentation/scheduler/sched-stats.rst: the time run, the time waited, and the turns. */
bool pgo_proc_read_clock(struct pgo_proc_files *files, struct pgo_thread_clock *ret) {
    g_autofree char *text = read_anew(files->tid, "schedstat", &files->clock, false);
    char *at = text;
    if (!at || !*at)
        return false;
    ret->nanoseconds = strtoll(at, &at, 10);
    ret->turns = strtoull(strrchr(at, ' ') ?: at, NULL, 10);
    return true;
}

bool pgo_proc_peek(pid_t tid, uint64_t address, void *bytes, size_t size) {
    const struct iovec local = {bytes, size}, remote = {(void *)address, size};
    errno = EFAULT; /* for a partial read */
    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}
