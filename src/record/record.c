#include "record/record.h"

#include "record/access.h"
#include "record/launch.h"
#include "record/sampler.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLLS_PER_SWEEP = 64 };

/* A thread on a processor stops within microseconds. Waking from sleep would take longer than that. */
static const int64_t spin_time = 50 * PGO_MICROSECOND;
/* One that takes longer than this is waiting for a processor, and the next need not wait for it. */
static const int64_t patience = 200 * PGO_MICROSECOND;
static const int64_t max_poll_interval = 50 * PGO_MILLISECOND;
/* For the transfers that are still being completed at the very end. */
static const int64_t grace = 500 * PGO_MILLISECOND;

struct pgo_recorder {
    const struct pgo_record_options *options;
    struct pgo_relay *relay;
    struct pgo_sampler sampler;
    pid_t command; /* while it runs */
    int64_t command_cpu_time;
    bool is_over, front_has_died;
};

static int64_t cpu_time_of_children(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * PGO_SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * PGO_MICROSECOND;
}

/* Events */

/* `awaited` was asked to stop at `asked_at`. Of other threads, it is not known when they stopped. */
static void take_reports(struct pgo_recorder *recorder, pid_t awaited, int64_t asked_at) {
    int status;
    for (pid_t tid; (tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        pgo_sampler_update(&recorder->sampler, tid, status, tid == awaited ? asked_at : pgo_now());
        if (tid == recorder->command && !WIFSTOPPED(status)) {
            recorder->relay->verdict->status = status;
            recorder->command = 0;
            recorder->is_over = true;
            recorder->command_cpu_time = cpu_time_of_children();
        }
    }
}

static void sleep_for(struct pgo_recorder *recorder, int64_t nanoseconds) {
    struct pgo_relay_news news = pgo_relay_wait(recorder->relay, MAX(nanoseconds, 0));
    /* A command that starts its own group, as timeout(1) does, would have led this one but for the recorder.
     */
    if (news.signal && recorder->command && !(news.is_for_group && getpgid(recorder->command) == getpgrp()))
        kill(recorder->command, news.signal);
    recorder->is_over |= news.ends_recording;
    recorder->front_has_died |= news.front_has_died;
}

static void serve_once(struct pgo_recorder *recorder, int64_t nanoseconds) {
    sleep_for(recorder, nanoseconds);
    take_reports(recorder, 0, 0);
}

/* Threads are stopped one at a time, so that none stands idle while another's burst is taken. */
static void sample(struct pgo_recorder *recorder, pid_t tid) {
    struct pgo_thread *thread = pgo_watch_find(&recorder->sampler.watch, tid);
    if (!pgo_sampler_request(&recorder->sampler, thread))
        return;
    int64_t spin = thread->state.processor == sched_getcpu() ? 0 : spin_time;
    const int64_t asked_at = pgo_now();
    for (int64_t waited = 0; waited < patience && pgo_is_held(&recorder->sampler.holds, tid);
         waited = pgo_now() - asked_at) {
        if (waited >= spin)
            sleep_for(recorder, patience - waited);
        take_reports(recorder, tid, asked_at);
    }
}

/* Recording */

/* A poll costs a tenth of a burst, so the next waits until a thread can be due. It comes at random, so as not
 * to fall in step with the program. */
static int64_t poll_interval(const struct pgo_watch *watch) {
    int64_t least = watch->wants_haste ? 0 : MIN(pgo_watch_time_until_due(watch), max_poll_interval);
    int polls = watch->wants_haste ? PGO_POLLS_PER_PERIOD : PGO_POLLS_PER_PERIOD / 2;
    int64_t mean = MIN(watch->period / polls, max_poll_interval);
    return least + (int64_t)(g_random_double_range(0.5, 1.5) * (double)mean);
}

static struct pgo_error *sample_until(struct pgo_recorder *recorder, int64_t deadline) {
    struct pgo_watch *watch = &recorder->sampler.watch;
    for (int64_t now, next_poll = 0; !recorder->is_over && (now = pgo_now()) < deadline;) {
        if (now < next_poll) {
            serve_once(recorder, MIN(next_poll, deadline) - now);
            continue;
        }
        pgo_watch_poll(watch, now);
        if (watch->polls % POLLS_PER_SWEEP == 0)
            pgo_holds_sweep(&recorder->sampler.holds);
        PGO_FOREACH (tid, watch->due)
            sample(recorder, *tid);
        next_poll = now + poll_interval(watch);
        PGO_TRY(pgo_perf_writer_drain(recorder->sampler.writer));
        serve_once(recorder, 0);
        recorder->is_over |= !recorder->options->command && pgo_watch_root_has_ended(watch);
    }
    return NULL;
}

static struct pgo_error *complete(struct pgo_recorder *recorder) {
    struct pgo_record_tally *tally = &recorder->sampler.tally;
    if (tally->bursts == 0 && tally->complaints.len)
        return tally->complaints.at[--tally->complaints.len];
    PGO_TRY(pgo_perf_writer_commit(recorder->sampler.writer, &tally->file_size));
    tally->recorder_cpu_time = pgo_read_clock(CLOCK_PROCESS_CPUTIME_ID);
    /* Polls miss the shortest processes, and the usage those that nobody has waited for. */
    tally->program_cpu_time = MAX(recorder->sampler.watch.cpu_time, recorder->command_cpu_time);
    return NULL;
}

struct pgo_error *pgo_recorder_run(struct pgo_recorder *recorder, const struct pgo_record_tally **ret) {
    const int64_t start = pgo_now(), limit = recorder->options->time_limit;
    struct pgo_error *error = sample_until(recorder, limit ? start + limit : INT64_MAX);
    recorder->sampler.tally.elapsed = pgo_now() - start;
    if (!error && !recorder->front_has_died)
        error = complete(recorder);
    g_clear_pointer(&recorder->sampler.writer, pgo_perf_writer_destroy);
    *ret = recorder->front_has_died ? NULL : &recorder->sampler.tally;
    return error;
}

bool pgo_recorder_command_is_running(const struct pgo_recorder *recorder) {
    return recorder->command;
}

/* The start and the end */

/* The id of a thread stands for its process. */
static struct pgo_error *find_process(pid_t id, pid_t *ret) {
    *ret = (pid_t)pgo_proc_status(id, "Tgid", 10);
    if (!*ret)
        return pgo_error_advise(pgo_error_create("there is no process %d", id),
                                "give its id as this container or host sees it");
    return pgo_access_check(*ret);
}

/* Each thread takes descriptors; and on a crowded machine a held thread waits as long as the tracer does.
 * Only a privileged user gets the priority. */
static void claim_resources(void) {
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

struct pgo_error *pgo_recorder_create(const struct pgo_record_options *options, struct pgo_relay *relay,
                                      struct pgo_recorder **ret) {
    PGO_OWNED(pgo_recorder) *recorder = g_new0(struct pgo_recorder, 1);
    recorder->options = options;
    recorder->relay = relay;
    PGO_TRY(pgo_sampler_init(&recorder->sampler, options));
    pid_t root = 0;
    PGO_TRY(options->command ? pgo_launch(options->command, relay, &root)
                             : find_process(options->pid, &root));
    recorder->command = options->command ? root : 0;
    claim_resources();
    pgo_watch_init(&recorder->sampler.watch, root, options->command, recorder->sampler.period);
    *ret = g_steal_pointer(&recorder);
    return NULL;
}

bool pgo_recorder_wait(struct pgo_recorder *recorder) {
    while (recorder->command && !recorder->front_has_died)
        serve_once(recorder, PGO_SECOND);
    for (const int64_t deadline = pgo_now() + grace; pgo_holds_sweep(&recorder->sampler.holds);) {
        if (pgo_now() > deadline && !recorder->front_has_died)
            return false;
        serve_once(recorder, max_poll_interval);
    }
    return true;
}

void pgo_recorder_destroy(struct pgo_recorder *recorder) {
    if (!recorder)
        return;
    while (pgo_holds_sweep(&recorder->sampler.holds))
        serve_once(recorder, PGO_SECOND);
    pgo_sampler_deinit(&recorder->sampler);
    g_free(recorder);
}
