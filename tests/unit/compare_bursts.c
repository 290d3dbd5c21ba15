/* Stops a single-threaded command at random times, has the interpreter predict a burst, and compares that
 * with single-stepping the processor from the same stop. Prints JSON, and exits with 1 if any branch differs.
 */
#include "traced.h"

#include "isa/x86.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

struct options {
    int bursts, branches, step_every, interval;
    gboolean is_code_fixed, is_alone, is_verbose;
};

struct totals {
    uint64_t bursts, branches, instructions, pages, nanoseconds;
    uint64_t stepped_bursts, stepped_branches, wrong_bursts, miscompiled_bursts;
    uint64_t ends[PGO_BURST_END_COUNT];
};

static bool always(void *context, uint64_t address) {
    (void)context, (void)address;
    return true;
}

static uint64_t nanoseconds(clockid_t clock) {
    struct timespec now;
    g_assert_no_errno(clock_gettime(clock, &now));
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static struct traced start(char **command) {
    struct traced child = {.pid = fork()};
    g_assert_no_errno(child.pid);
    if (child.pid == 0) {
        g_assert_nonnull(freopen("/dev/null", "w", stdout));
        g_assert_no_errno(ptrace(PTRACE_TRACEME, 0, NULL, NULL));
        execvp(command[0], command);
        perror(command[0]);
        _exit(2);
    }
    g_assert_cmpint(traced_wait(&child), ==, SIGTRAP);
    g_assert_no_errno(ptrace(PTRACE_SETOPTIONS, child.pid, NULL, PTRACE_O_EXITKILL));
    return child;
}

/* Lets the child use some CPU time, however busy the machine, and stops it outside the kernel. Returns false
 * if it ends first. */
static bool run_for(struct traced *child, unsigned microseconds) {
    clockid_t clock;
    g_assert_cmpint(clock_getcpuclockid(child->pid, &clock), ==, 0);
    uint64_t until = nanoseconds(clock) + microseconds * UINT64_C(1000);
    int signal = SIGSTOP;
    do {
        g_assert_no_errno(ptrace(PTRACE_CONT, child->pid, NULL,
                                 (void *)(intptr_t)(signal == SIGSTOP || signal == SIGTRAP ? 0 : signal)));
        if (signal == SIGSTOP) {
            g_usleep(microseconds);
            kill(child->pid, SIGSTOP);
        }
        signal = traced_wait(child);
    } while (signal &&
             (signal != SIGSTOP || (int64_t)child->registers.orig_rax >= 0 || nanoseconds(clock) < until));
    return signal;
}

/* Whether the instruction at `from` can lead to `to` without taking a branch. */
static bool falls_through(struct traced *child, uint64_t from, uint64_t to) {
    uint8_t bytes[16] = {0};
    size_t in_page = MIN(sizeof bytes, 4096 - from % 4096);
    struct iovec local = {bytes, sizeof bytes};
    struct iovec remote[] = {{(void *)from, in_page}, {(void *)(from + in_page), sizeof bytes - in_page}};
    g_assert_no_errno(process_vm_readv(child->pid, &local, 1, remote, 2, 0));
    size_t lock = bytes[0] == 0xf0;
    struct pgo_decoded decoded = pgo_x86_decode(bytes + lock, sizeof bytes - lock);
    /* A repeated string instruction takes a step for each element. */
    if (decoded.flow == PGO_FLOW_NONE && to == from)
        return true;
    return (decoded.flow == PGO_FLOW_NONE || decoded.flow == PGO_FLOW_CONDITIONAL) &&
           to == from + lock + decoded.size;
}

static bool processor_agrees(struct traced *child, const struct pgo_burst *burst) {
    for (uint32_t i = 0; i < burst->branch_count;) {
        const struct pgo_taken_branch *predicted = &burst->branches[i];
        uint64_t from = child->registers.rip;
        int signal = traced_step(child);
        uint64_t to = child->registers.rip;
        if (signal == SIGTRAP && from == predicted->from && to == predicted->to &&
            (!predicted->stack_pointer || predicted->stack_pointer == child->registers.rsp)) {
            i++;
        } else if (signal != SIGTRAP || !falls_through(child, from, to)) {
            fprintf(stderr,
                    "branch %u: predicted %#" PRIx64 " -> %#" PRIx64 ", but stepped %#" PRIx64 " -> %#" PRIx64
                    " (signal %d)\n",
                    i, predicted->from, predicted->to, from, to, signal);
            return false;
        }
    }
    return true;
}

static bool are_same(const struct pgo_burst *a, const struct pgo_burst *b) {
    if (a->end != b->end || a->end_address != b->end_address || a->branch_count != b->branch_count ||
        a->instructions != b->instructions)
        return false;
    for (uint32_t i = 0; i < a->branch_count; i++)
        if (a->branches[i].from != b->branches[i].from || a->branches[i].to != b->branches[i].to)
            return false;
    return true;
}

static void describe_end(const struct traced *child, const struct pgo_burst *burst) {
    long bytes = ptrace(PTRACE_PEEKTEXT, child->pid, (void *)burst->end_address, NULL);
    fprintf(stderr, "%s at %#" PRIx64 " (%016" PRIx64 ") after %u branches\n", pgo_burst_end_name(burst->end),
            burst->end_address, GUINT64_TO_BE(bytes), burst->branch_count);
}

static struct totals compare(char **command, const struct options *options) {
    PGO_OWNED(pgo_interpreter) *interpreter = pgo_interpreter_create();
    PGO_OWNED(pgo_code_cache) *cache = pgo_code_cache_create();
    /* This one never compiles, and so checks the compiler on the bursts that are not stepped, too. */
    PGO_OWNED(pgo_interpreter) *plain = pgo_interpreter_create();
    PGO_OWNED(pgo_code_cache) *plain_cache = pgo_code_cache_create();
    const struct pgo_burst_limits limits = {.branches = options->branches};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct totals totals = {0};
    struct traced child = start(command);
    while (totals.bursts < (uint64_t)options->bursts) {
        if (!run_for(&child, g_rand_int_range(random, options->interval / 2, options->interval * 3 / 2))) {
            child = start(command);
            pgo_code_cache_invalidate(cache, 0, UINT64_MAX);
            continue;
        }
        struct pgo_stopped_thread thread = traced_thread(&child);
        thread.is_code_fixed = options->is_code_fixed ? always : NULL;
        uint64_t before = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        struct pgo_burst burst = pgo_interpreter_run(interpreter, cache, &thread, limits);
        totals.nanoseconds += nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before;
        pgo_interpreter_compile(interpreter);
        if (!options->is_alone) {
            thread.is_code_fixed = NULL;
            struct pgo_burst expected = pgo_interpreter_run(plain, plain_cache, &thread, limits);
            totals.miscompiled_bursts += !are_same(&burst, &expected);
        }
        totals.branches += burst.branch_count;
        totals.instructions += burst.instructions;
        totals.pages += burst.pages;
        totals.ends[burst.end]++;
        if (options->is_verbose && burst.end != PGO_BURST_COMPLETE)
            describe_end(&child, &burst);
        if (options->step_every && totals.bursts % options->step_every == 0) {
            totals.stepped_bursts++;
            totals.stepped_branches += burst.branch_count;
            totals.wrong_bursts += !processor_agrees(&child, &burst);
        }
        totals.bursts++;
    }
    traced_kill(&child);
    return totals;
}

static void print(const struct totals *totals) {
#define FIELD(name) printf("\"" #name "\": %" PRIu64 ", ", totals->name)
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"peak_kilobytes\": %ld, ", usage.ru_maxrss);
    FIELD(bursts), FIELD(branches), FIELD(instructions), FIELD(pages), FIELD(nanoseconds);
    FIELD(stepped_bursts), FIELD(stepped_branches), FIELD(wrong_bursts), FIELD(miscompiled_bursts);
    printf("\"ends\": {\"complete\": %" PRIu64, totals->ends[PGO_BURST_COMPLETE]);
    for (enum pgo_burst_end end = PGO_BURST_COMPLETE + 1; end < PGO_BURST_END_COUNT; end++)
        if (totals->ends[end])
            printf(", \"%s\": %" PRIu64, pgo_burst_end_name(end), totals->ends[end]);
    printf("}}\n");
}

int main(int argc, char **argv) {
    struct options options = {.bursts = 100, .branches = 1024, .step_every = 1, .interval = 2000};
    int min_complete = 0;
    gboolean only_reports = false;
    const GOptionEntry entries[] = {
        {"bursts", 0, 0, G_OPTION_ARG_INT, &options.bursts,
         "Predict N bursts; the command restarts as needed", "N"},
        {"branches", 0, 0, G_OPTION_ARG_INT, &options.branches, "Of N taken branches each", "N"},
        {"step-every", 0, 0, G_OPTION_ARG_INT, &options.step_every, "Single-step one in N; 0 for none", "N"},
        {"interval", 0, 0, G_OPTION_ARG_INT, &options.interval, "Run for about N microseconds between them",
         "N"},
        {"min-complete", 0, 0, G_OPTION_ARG_INT, &min_complete, "Fail unless N percent are complete", "N"},
        {"fixed-code", 0, 0, G_OPTION_ARG_NONE, &options.is_code_fixed, "Take the code not to change", NULL},
        {"alone", 0, 0, G_OPTION_ARG_NONE, &options.is_alone, "Run no second interpreter, for timing", NULL},
        {"report-only", 0, 0, G_OPTION_ARG_NONE, &only_reports, "Exit with 0 whatever the result", NULL},
        {"verbose", 0, 0, G_OPTION_ARG_NONE, &options.is_verbose, "Say where bursts end early", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("COMMAND...");
    g_option_context_set_strict_posix(context, true);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, NULL) || argc < 2) {
        fputs("usage: compare-bursts [OPTION]... COMMAND...; see --help\n", stderr);
        return 2;
    }
    stay_on_this_cpu();
    struct totals totals = compare(argv + 1, &options);
    print(&totals);
    if (only_reports)
        return 0;
    return totals.wrong_bursts || totals.miscompiled_bursts ||
           totals.ends[PGO_BURST_COMPLETE] * 100 < totals.bursts * min_complete;
}
