#include "record/sampler.h"

#include "record/access.h"
#include "record/samples.h"

#include <errno.h>
#include <math.h>

enum {
    MAX_COMPLAINTS = 5,
    PERIODS_PER_REFUSAL = 16,
    /* A long burst costs less for each branch, and forgets that it began in slow code. */
    MIN_BRANCHES = 2 * PGO_FULL_BURST,
    MAX_BURSTS_PER_SECOND = 1000,
    /* Most code takes a branch every 6 to 15 instructions. */
    MIN_INSTRUCTIONS_PER_BRANCH = 4,
    MAX_INSTRUCTIONS_PER_BRANCH = 20,
    /* Of the recorder's CPU time. At the default rate, that is 2% of the program's. */
    FAIR_NANOSECONDS_PER_BRANCH = 147,
};

/* A timer starts bursts in proportion to time, where an LBR samples in proportion to branches. Were all
 * bursts to have the same number of branches, code with few branches for its work would weigh too much. So
 * they have the same number of instructions. Weights on the samples would not do: the peers ignore them. */
static struct pgo_burst_limits limits_for(const struct pgo_record_options *options) {
    uint32_t min_branches = MAX(MIN_BRANCHES, options->rate / MAX_BURSTS_PER_SECOND);
    uint32_t instructions = min_branches * MAX_INSTRUCTIONS_PER_BRANCH;
    return (struct pgo_burst_limits){.min_branches = min_branches,
                                     .branches = instructions / MIN_INSTRUCTIONS_PER_BRANCH,
                                     .instructions = instructions,
                                     .frames = options->call_chains ? PGO_PERF_MAX_FRAMES : 0};
}

struct pgo_error *pgo_sampler_init(struct pgo_sampler *sampler, const struct pgo_record_options *options) {
    const struct pgo_burst_limits limits = limits_for(options);
    *sampler = (struct pgo_sampler){
        .interpreter = pgo_interpreter_create(),
        .limits = limits,
        .period = limits.min_branches * PGO_SECOND / (int64_t)options->rate,
        .placements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    pgo_holds_init(&sampler->holds);
    return pgo_perf_writer_create(options->output, sampler->period, options->call_chains, &sampler->writer);
}

void pgo_sampler_deinit(struct pgo_sampler *sampler) {
    pgo_watch_deinit(&sampler->watch);
    pgo_holds_deinit(&sampler->holds);
    pgo_perf_writer_destroy(sampler->writer);
    pgo_interpreter_destroy(sampler->interpreter);
    g_hash_table_unref(sampler->placements);
    PGO_FOREACH (complaint, sampler->tally.complaints)
        pgo_error_destroy(*complaint);
    PGO_FREE(sampler->tally.complaints);
}

/* Takes `why`. The thread is tried again later, as the obstacle may pass. */
static void refuse(struct pgo_sampler *sampler, struct pgo_thread *thread, struct pgo_error *why) {
    thread->credit = -PERIODS_PER_REFUSAL * sampler->period;
    bool is_news = !thread->process->is_refused;
    thread->process->is_refused = true;
    sampler->tally.refusals += is_news;
    if (is_news && sampler->tally.complaints.len < MAX_COMPLAINTS)
        PGO_PUSH(sampler->tally.complaints, why);
    else
        pgo_error_destroy(why);
}

/* After a request that has failed: the thread has ended, or its process is in an exec. */
static bool has_just_missed(void) {
    return errno == ESRCH || errno == EAGAIN;
}

bool pgo_sampler_request(struct pgo_sampler *sampler, struct pgo_thread *thread) {
    if (pgo_is_held(&sampler->holds, thread->tid))
        return false;
    /* It may have gone to sleep since the poll. */
    if (!pgo_proc_read_state(&thread->files, &thread->state) || !thread->state.is_runnable)
        return false;
    /* While a thread is held its SIGCHLD goes to a sibling, and wakes that one even if the signal is ignored.
     */
    if (thread->state.thread_count > 1 && pgo_thread_is_busy_with_children(thread, pgo_now())) {
        sampler->tally.put_off_stops++;
        return false;
    }
    if (pgo_hold_request(&sampler->holds, thread->tid))
        return true;
    struct pgo_error *why = has_just_missed() ? NULL : pgo_access_explain(thread->tid);
    if (!why)
        return false;
    /* What refused may have been a leader that had ended, whose id an exec has since given to another thread.
     */
    bool will_stop = pgo_hold_request(&sampler->holds, thread->tid);
    if (will_stop || has_just_missed())
        pgo_error_destroy(why);
    else
        refuse(sampler, thread, why);
    return will_stop;
}

static void introduce(struct pgo_sampler *sampler, struct pgo_thread *thread, bool is_new_process) {
    const pid_t pid = thread->process->pid;
    if (is_new_process)
        pgo_perf_write_name(sampler->writer, (struct pgo_perf_task){pid, pid}, thread->state.name, true);
    if (!thread->is_written || strcmp(thread->written_name, thread->state.name) != 0)
        pgo_perf_write_name(sampler->writer, (struct pgo_perf_task){pid, thread->tid}, thread->state.name,
                            false);
    memcpy(thread->written_name, thread->state.name, sizeof thread->written_name);
    sampler->tally.processes += is_new_process;
    sampler->tally.threads += !thread->is_written;
    thread->is_written = true;
}

/* Bursts mostly have more branches than the rate asks for. Unless they are cheap, that surplus is given up
 * for fewer stops. It goes by the whole recording: going by each burst would favour cheap code. */
static int64_t stretched_period(const struct pgo_sampler *sampler) {
    const struct pgo_record_tally *tally = &sampler->tally;
    double owed = (double)tally->bursts * sampler->limits.min_branches;
    double surplus = (double)tally->branches / owed;
    double expense = (double)pgo_read_clock(CLOCK_PROCESS_CPUTIME_ID) / (owed * FAIR_NANOSECONDS_PER_BRANCH);
    return (int64_t)((double)sampler->period * fmax(1, fmin(surplus, expense)));
}

/* The CPU time that a burst stands for. One that ended early brings the next one closer. */
static int64_t price_of(const struct pgo_sampler *sampler, const struct pgo_burst *burst) {
    int64_t period = stretched_period(sampler);
    if (burst->end == PGO_BURST_COMPLETE || burst->end == PGO_BURST_TOO_LONG)
        return period;
    int64_t by_branches = period * burst->branch_count / sampler->limits.min_branches;
    int64_t by_work = period * burst->instructions / sampler->limits.instructions;
    return MAX(MIN(by_branches, by_work), period / PGO_POLLS_PER_PERIOD);
}

static void take_burst(struct pgo_sampler *sampler, struct pgo_thread *thread,
                       const struct user_regs_struct *registers, int64_t since) {
    struct pgo_process *process = thread->process;
    bool is_new_process = !process->space;
    if (is_new_process)
        process->space = pgo_space_create();
    struct pgo_burst burst =
        pgo_space_look_ahead(process->space, sampler->interpreter, thread->tid, registers, sampler->limits);
    int64_t held_time = pgo_now() - since;
    pgo_hold_release(&sampler->holds, thread->tid);

    pgo_space_confine(process->space, &burst);
    const struct pgo_perf_task task = {process->pid, thread->tid};
    introduce(sampler, thread, is_new_process);
    pgo_space_announce(process->space, sampler->writer, task, sampler->placements);
    pgo_write_burst(sampler->writer, task, process->space, &burst, sampler->limits.frames);
    pgo_interpreter_compile(sampler->interpreter);

    struct pgo_record_tally *tally = &sampler->tally;
    tally->bursts++;
    tally->full_bursts += burst.branch_count >= PGO_FULL_BURST;
    tally->branches += burst.branch_count;
    tally->ends[burst.end]++;
    tally->held_time += held_time;
    thread->credit -= price_of(sampler, &burst);
}

/* An exec that began just as the thread was asked to stop. */
static struct pgo_error *check_exec(pid_t tid) {
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", tid), *path = g_file_read_link(link, NULL);
    struct pgo_error *error = path ? pgo_access_check_program(path) : NULL;
    return error ? pgo_error_advise(error,
                                    "it started during a stop, and so without its privileges: run it again")
                 : NULL;
}

void pgo_sampler_update(struct pgo_sampler *sampler, pid_t tid, int status, int64_t since) {
    struct user_regs_struct registers;
    enum pgo_hold_event event = pgo_hold_update(&sampler->holds, tid, status, &registers);
    struct pgo_thread *thread = sampler->writer ? pgo_watch_find(&sampler->watch, tid) : NULL;
    if (!thread) {
        if (event == PGO_HOLD_READY)
            pgo_hold_release(&sampler->holds, tid);
    } else if (event == PGO_HOLD_READY) {
        take_burst(sampler, thread, &registers, since);
    } else if (event == PGO_HOLD_32_BIT) {
        refuse(sampler, thread,
               pgo_error_advise(pgo_error_create("%s (%d) is a 32-bit program", thread->state.name, tid),
                                "only x86-64 code can be recorded"));
    } else if (event == PGO_HOLD_AFTER_EXEC) {
        struct pgo_error *loss = check_exec(tid);
        if (loss)
            refuse(sampler, thread, loss);
    } else if (event == PGO_HOLD_MISSED) {
        sampler->tally.missed_stops++;
        thread->credit -= sampler->period / PGO_POLLS_PER_PERIOD;
    }
}
