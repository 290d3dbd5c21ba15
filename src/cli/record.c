#include "record/record.h"
#include "cli/cli.h"
#include "cli/print.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const double second = PGO_SECOND;

struct request {
    char *output, *pid, *rate;
    double duration;
    gboolean call_chains;
};

static void request_deinit(struct request *request) {
    PGO_FREE_STRINGS(request->output, request->pid, request->rate);
}

/* Without `--`, the -o of `record cc -o app app.c` would be taken for ours. */
static bool operands_follow_dashes(const struct pgo_cli *cli) {
    char **rest = cli->arguments;
    while (*rest && strcmp(*rest, "--") != 0)
        rest++;
    return (*rest ? g_strv_length(rest + 1) : 0) == cli->operand_count;
}

static struct pgo_error *parse(struct pgo_cli *cli, struct request *request, struct pgo_record_options *ret) {
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
         "Write the recording here (default: perf.data)", "FILE"},
        {"pid", 'p', 0, G_OPTION_ARG_STRING, &request->pid, "Record this running process and its descendants",
         "PID"},
        {"call-chains", 'g', 0, G_OPTION_ARG_NONE, &request->call_chains,
         "Add call chains, for context-sensitive profiles; they need frame pointers", NULL},
        {"rate", 'r', 0, G_OPTION_ARG_STRING, &request->rate,
         "Record at least N taken branches per second of a thread's CPU time (default: 136000)", "N"},
        {"duration", 'd', 0, G_OPTION_ARG_DOUBLE, &request->duration,
         "End the recording after this long; the program runs on", "SECONDS"},
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (!cli->operand_count == !request->pid || !operands_follow_dashes(cli))
        return pgo_cli_misuse(cli, "give either a command after `--`, or a process with -p");
    uint64_t pid = 0, rate = PGO_DEFAULT_RATE;
    PGO_TRY(pgo_cli_number(cli, "pid", request->pid, 1, INT32_MAX, &pid));
    PGO_TRY(pgo_cli_number(cli, "rate", request->rate, PGO_MIN_RATE, PGO_MAX_RATE, &rate));
    if (!(request->duration >= 0 && request->duration <= 1e9))
        return pgo_cli_misuse(cli, "--duration takes a number of seconds");
    const char *output = request->output ?: "perf.data";
    if (strcmp(output, "-") == 0)
        return pgo_cli_misuse(cli, "a recording cannot go to standard output, which is the program's");
    *ret = (struct pgo_record_options){.command = request->pid ? NULL : cli->operands,
                                       .pid = (pid_t)pid,
                                       .output = output,
                                       .rate = rate,
                                       .time_limit = (int64_t)(request->duration * second),
                                       .call_chains = request->call_chains};
    return pgo_cli_check_output(cli, output, ret->command ? (char *[]){ret->command[0], NULL} : NULL);
}

/* The summary */

static uint64_t rate_of(const struct pgo_record_tally *tally) {
    return tally->program_cpu_time
               ? (uint64_t)((double)tally->branches * second / (double)tally->program_cpu_time)
               : 0;
}

static void print_bursts(const struct pgo_record_tally *tally) {
    fprintf(stderr, "bursts    %s, of which %s reached %d branches", pgo_grouped(tally->bursts).text,
            pgo_percent(tally->full_bursts, tally->bursts).text, PGO_FULL_BURST);
    const char *separator = "; ended early: ";
    for (enum pgo_burst_end end = 0; end < PGO_BURST_END_COUNT; end++) {
        if (end != PGO_BURST_COMPLETE && tally->ends[end]) {
            fprintf(stderr, "%s%s %s", separator, pgo_burst_end_name(end),
                    pgo_grouped(tally->ends[end]).text);
            separator = ", ";
        }
    }
    fputc('\n', stderr);
}

static void print_summary(const char *output, const struct pgo_record_tally *tally) {
    g_autofree char *size = g_format_size(tally->file_size);
    if (!tally->branches) {
        fprintf(stderr,
                "recorded  %s: no branches, in %.3f s of CPU time; record a longer run, or raise --rate\n",
                output, (double)tally->program_cpu_time / second);
        return;
    }
    fprintf(stderr, "recorded  %s: %s, %s thread%s of %s process%s\n", output, size,
            pgo_grouped(tally->threads).text, pgo_plural(tally->threads), pgo_grouped(tally->processes).text,
            tally->processes == 1 ? "" : "es");
    fprintf(stderr, "branches  %s in %.2f s of CPU time, %s a second\n", pgo_grouped(tally->branches).text,
            (double)tally->program_cpu_time / second, pgo_grouped(rate_of(tally)).text);
    print_bursts(tally);
    fprintf(stderr, "cost      threads were held for %s of their CPU time; the recorder used %.2f s\n",
            pgo_percent(tally->held_time, tally->program_cpu_time).text,
            (double)tally->recorder_cpu_time / second);
}

static void print_losses(const struct pgo_record_tally *tally) {
    if (tally->missed_stops || tally->put_off_stops)
        fprintf(stderr,
                "stops     %s came in a system call or with a signal; %s put off while a child might end\n",
                pgo_grouped(tally->missed_stops).text, pgo_grouped(tally->put_off_stops).text);
    PGO_FOREACH (complaint, tally->complaints)
        fprintf(stderr, "skipped   %s; %s\n", (*complaint)->message, (*complaint)->remedy);
    if (tally->refusals > tally->complaints.len)
        fprintf(stderr, "skipped   %s more\n", pgo_grouped(tally->refusals - tally->complaints.len).text);
}

static void print_json(const char *output, const struct pgo_record_tally *tally) {
    json_t *ends = json_object(), *complaints = json_array();
    for (enum pgo_burst_end end = 0; end < PGO_BURST_END_COUNT; end++) {
        g_autofree char *key = g_strdelimit(g_strdup(pgo_burst_end_name(end)), " -", '_');
        json_object_set_new(ends, key, pgo_json_count(tally->ends[end]));
    }
    PGO_FOREACH (complaint, tally->complaints)
        json_array_append_new(complaints, pgo_json_text((*complaint)->message));
    pgo_json_print(json_pack(
        "{so so so so so so so so so so so s{sf sf sf sf} s{so so}}", "output", pgo_json_text(output),
        "bytes", pgo_json_count(tally->file_size), "processes", pgo_json_count(tally->processes), "threads",
        pgo_json_count(tally->threads), "branches", pgo_json_count(tally->branches), "rate",
        pgo_json_count(rate_of(tally)), "bursts", pgo_json_count(tally->bursts), "full_bursts",
        pgo_json_count(tally->full_bursts), "burst_ends", ends, "missed_stops",
        pgo_json_count(tally->missed_stops), "put_off_stops", pgo_json_count(tally->put_off_stops), "seconds",
        "elapsed", (double)tally->elapsed / second, "program_cpu", (double)tally->program_cpu_time / second,
        "held", (double)tally->held_time / second, "recorder_cpu", (double)tally->recorder_cpu_time / second,
        "skipped", "processes", pgo_json_count(tally->refusals), "reasons", complaints));
    fflush(stdout);
}

/* The two processes */

static struct pgo_error *run_tracer(const struct pgo_cli *cli, const struct pgo_record_options *options,
                                    struct pgo_relay *relay) {
    PGO_OWNED(pgo_recorder) *recorder = NULL;
    PGO_TRY(pgo_recorder_create(options, relay, &recorder));
    pgo_relay_release_pipes(cli->json ? STDOUT_FILENO : STDERR_FILENO, STDERR_FILENO);
    const struct pgo_record_tally *tally = NULL;
    struct pgo_error *error = pgo_recorder_run(recorder, &tally);
    if (!tally)
        return error;
    if (!error && cli->json) {
        print_json(options->output, tally);
    } else if (!error) {
        print_summary(options->output, tally);
        print_losses(tally);
    }
    if (pgo_recorder_command_is_running(recorder))
        fprintf(stderr, "waiting   for %s to end; %s\n", options->command[0],
                error ? error->message : "the recording is complete");
    if (!pgo_recorder_wait(recorder)) {
        if (error) {
            fprintf(stderr, "pgokit: error: %s\n", error->message);
            relay->verdict->status = W_EXITCODE(2, 0);
        }
        pgo_relay_dismiss_front(relay);
    }
    return error;
}

/* Ends the front as the command ended, so that a shell or make cannot tell the difference. */
static void end_like(int status) {
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0); /* the core that matters is the command's */
        signal(WTERMSIG(status), SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        raise(WTERMSIG(status));
        sigprocmask(SIG_SETMASK, &none, NULL);
        _exit(128 + WTERMSIG(status)); /* the first process of a container survives its own signal */
    }
    _exit(WEXITSTATUS(status));
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(request_deinit) struct request request = {0};
    struct pgo_record_options options;
    PGO_TRY(parse(cli, &request, &options));
    pgo_cli_end_progress(cli);
    struct pgo_relay relay;
    PGO_TRY(pgo_relay_fork(&relay));
    if (!relay.tracer)
        return run_tracer(cli, &options, &relay);
    int status;
    PGO_TRY(pgo_relay_serve(&relay, &status));
    end_like(status);
    return NULL;
}

const struct pgo_command pgo_record_command = {
    .name = "record",
    .usage = "[-o perf.data] [-g] (-- COMMAND... | -p PID)",
    .summary = "Record a program's branches, on any x86-64 machine",
    .examples = "It needs no LBR and no root. The exit status is the command's.\n\n"
                "Examples:\n"
                "  pgokit record -- ./server --benchmark\n"
                "  pgokit record -p $(pidof server) --duration 60 -o server.data\n"
                "  pgokit gen perf.data -b server -o server.prof\n",
    .runs_a_command = true,
    .run = run,
};
