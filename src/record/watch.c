#include "record/watch.h"

#include <signal.h>
#include <unistd.h>

enum {
    /* A thread whose clock has stood still for long is looked at in only one of so many polls. */
    POLLS_PER_IDLE_POLL = 8,
    /* A child passes to another thread when the one that forked it ends, and that one may be asleep. */
    POLLS_PER_SEARCH = 256,
};

static const int64_t idle_after = 500 * PGO_MILLISECOND;
/* Bursts that were missed are made up for only so far, or they would crowd into a later phase. */
static const int64_t max_arrears = 100 * PGO_MILLISECOND;
/* A process is left alone for this much CPU time. That is when most call exec or PTRACE_TRACEME, which
 * behave differently under a tracer. */
static const int64_t infancy = PGO_MILLISECOND;

/* An older child is not waited out, or a program with a helper process could never be recorded. */
static const int64_t short_life = 100 * PGO_MILLISECOND;

static void destroy_thread(void *data) {
    struct pgo_thread *thread = data;
    pgo_proc_files_deinit(&thread->files);
    thread->process->thread_count--;
    g_free(thread);
}

static void destroy_process(void *data) {
    struct pgo_process *process = data;
    pgo_space_destroy(process->space);
    g_free(process);
}

struct pgo_thread *pgo_watch_find(const struct pgo_watch *watch, pid_t tid) {
    return g_hash_table_lookup(watch->threads, GINT_TO_POINTER(tid));
}

/* Discovery */

static void add_thread(struct pgo_watch *watch, struct pgo_process *process, pid_t tid) {
    struct pgo_thread *thread = g_new(struct pgo_thread, 1);
    /* At random, so that threads which live for less than a period get their share. The half period more
     * makes up for the credit that a thread will not live to spend. */
    int64_t credit = (int64_t)(g_random_double_range(0.5, 1.5) * (double)watch->period);
    *thread = (struct pgo_thread){
        .tid = tid, .process = process, .credit = credit, .files = pgo_proc_files_of(tid)};
    process->thread_count++;
    g_hash_table_insert(watch->threads, GINT_TO_POINTER(tid), thread);
}

/* Appends the threads that are new to `found`. */
static void list_process(struct pgo_watch *watch, pid_t pid, pgo_pids *found) {
    struct pgo_process *process = g_hash_table_lookup(watch->processes, GINT_TO_POINTER(pid));
    if (!process) {
        process = g_new0(struct pgo_process, 1);
        process->pid = pid;
        g_hash_table_insert(watch->processes, GINT_TO_POINTER(pid), process);
    }
    PGO_LOCAL(pgo_pids, tids);
    pgo_proc_list(pid, "task", &tids);
    PGO_FOREACH (tid, tids) {
        if (!pgo_watch_find(watch, *tid)) {
            add_thread(watch, process, *tid);
            PGO_PUSH(*found, *tid);
        }
    }
}

static void list_children(struct pgo_watch *watch, struct pgo_proc_files *parent, pgo_pids *found) {
    PGO_LOCAL(pgo_pids, children);
    pgo_proc_read_children(parent, &children);
    PGO_FOREACH (child, children)
        if (!pgo_watch_find(watch, *child) && *child != watch->self.tid)
            list_process(watch, *child, found);
}

/* Polling */

static void advance_clock(struct pgo_watch *watch, struct pgo_thread *thread, struct pgo_thread_clock clock,
                          int64_t now) {
    /* An exec by another thread takes over the leader's id, with a clock of its own. */
    int64_t used = MAX(clock.nanoseconds - thread->clock.nanoseconds, 0);
    if (watch->polls == 1 && !watch->root_is_child)
        used = 0; /* it was before the recording */
    watch->cpu_time += used;
    thread->credit = MIN(thread->credit + used, 2 * watch->period + max_arrears);
    thread->clock = clock;
    thread->active_at = now;
    PGO_PUSH(watch->active, thread->tid);
}

static bool is_due(const struct pgo_watch *watch, const struct pgo_thread *thread) {
    bool is_infant = thread->tid == thread->process->pid && thread->clock.nanoseconds < infancy;
    return thread->state.is_runnable && thread->credit >= watch->period && !is_infant;
}

static void look_closer(struct pgo_watch *watch, struct pgo_thread *thread, int64_t now, pgo_pids *found) {
    if (!pgo_proc_read_state(&thread->files, &thread->state))
        return;
    if (thread->state.thread_count != thread->process->thread_count)
        list_process(watch, thread->process->pid, found);
    uint32_t known = found->len;
    list_children(watch, &thread->files, found);
    if (found->len > known) {
        thread->births[1] = thread->births[0];
        thread->births[0] = now;
    }
}

/* For a thread that has not run, this costs one read at most. */
static void poll_thread(struct pgo_watch *watch, struct pgo_thread *thread, int64_t now, pgo_pids *found) {
    unsigned turn = watch->polls + thread->tid;
    if (thread->active_at && now - thread->active_at > idle_after && turn % POLLS_PER_IDLE_POLL) {
        pgo_proc_files_rest(&thread->files);
        return;
    }
    struct pgo_thread_clock clock;
    if (!pgo_proc_read_clock(&thread->files, &clock)) {
        g_hash_table_remove(watch->threads, GINT_TO_POINTER(thread->tid));
        return;
    }
    bool has_run = !thread->active_at || clock.nanoseconds != thread->clock.nanoseconds ||
                   clock.turns != thread->clock.turns;
    if (has_run)
        advance_clock(watch, thread, clock, now);
    if (has_run || turn % POLLS_PER_SEARCH == 0)
        look_closer(watch, thread, now, found);
    watch->wants_haste |= (thread->credit >= 2 * watch->period && now - thread->active_at < max_arrears) ||
                          now - thread->births[0] < PGO_SECOND;
    if (is_due(watch, thread))
        PGO_PUSH(watch->due, thread->tid);
}

static gboolean has_no_threads(G_GNUC_UNUSED void *pid, void *process, G_GNUC_UNUSED void *context) {
    return ((struct pgo_process *)process)->thread_count == 0;
}

void pgo_watch_poll(struct pgo_watch *watch, int64_t now) {
    watch->polls++;
    watch->active.len = watch->due.len = 0;
    watch->wants_haste = false;
    PGO_LOCAL(pgo_pids, queue);
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, watch->threads);
    for (void *tid; g_hash_table_iter_next(&threads, &tid, NULL);)
        PGO_PUSH(queue, GPOINTER_TO_INT(tid));
    if (watch->root_is_child)
        list_children(watch, &watch->self, &queue);
    for (uint32_t i = 0; i < queue.len; i++) {
        struct pgo_thread *thread = pgo_watch_find(watch, queue.at[i]);
        if (thread)
            poll_thread(watch, thread, now, &queue);
    }
    g_hash_table_foreach_remove(watch->processes, has_no_threads, NULL);
}

int64_t pgo_watch_time_until_due(const struct pgo_watch *watch) {
    int64_t least = watch->active.len ? INT64_MAX : 0;
    PGO_FOREACH (tid, watch->active)
        least = MIN(least, watch->period - pgo_watch_find(watch, *tid)->credit);
    return MAX(least, 0);
}

bool pgo_thread_is_busy_with_children(struct pgo_thread *thread, int64_t now) {
    /* A fork that is under way cannot be seen, only expected. A program with a handler is ready for the
     * signal in any thread, so it need not lose all the work of one that forks often. */
    if (now - thread->births[1] < PGO_SECOND && !pgo_proc_has_handler(thread->tid, SIGCHLD))
        return true;
    PGO_LOCAL(pgo_pids, children);
    pgo_proc_read_children(&thread->files, &children);
    struct pgo_thread_state child;
    PGO_FOREACH (pid, children)
        if (pgo_proc_state(*pid, &child) && (child.age < short_life || child.is_ending))
            return true;
    return false;
}

void pgo_watch_init(struct pgo_watch *watch, pid_t root, bool root_is_child, int64_t period) {
    *watch = (struct pgo_watch){
        .period = period,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, destroy_thread),
        .processes = g_hash_table_new_full(NULL, NULL, NULL, destroy_process),
        .root = pgo_proc_files_of(root),
        .self = pgo_proc_files_of(getpid()),
        .root_is_child = root_is_child,
    };
    PGO_LOCAL(pgo_pids, found);
    list_process(watch, root, &found);
}

void pgo_watch_deinit(struct pgo_watch *watch) {
    if (!watch->threads)
        return;
    g_hash_table_unref(watch->threads);
    g_hash_table_unref(watch->processes);
    PGO_FREE(watch->active);
    PGO_FREE(watch->due);
    pgo_proc_files_deinit(&watch->root);
    pgo_proc_files_deinit(&watch->self);
}

/* A leader that has ended stays until its last thread has, and then until its parent waits for it. */
bool pgo_watch_root_has_ended(struct pgo_watch *watch) {
    struct pgo_thread_state state;
    return !pgo_proc_read_state(&watch->root, &state) || (state.has_ended && state.thread_count <= 1);
}
