/* Records the branches of running programs, with no help from the processor: now and then it holds a thread,
 * interprets a burst of branches ahead of it, and lets it go. */
#pragma once

#include "base/vector.h"
#include "record/clock.h"
#include "record/interpreter/interpreter.h"
#include "record/relay.h"

enum {
    PGO_DEFAULT_RATE = 136000, /* what `perf record -b` gathers, and a margin */
    PGO_MIN_RATE = 1000,
    PGO_MAX_RATE = 20000000,
    PGO_FULL_BURST = 1024, /* taken branches */
};

struct pgo_record_options {
    char *const *command; /* or NULL, for `pid` */
    pid_t pid;
    const char *output;
    uint64_t rate;      /* the least taken branches per second of a thread's CPU time */
    int64_t time_limit; /* 0 for none */
    bool call_chains;
};

struct pgo_record_tally {
    uint64_t branches, bursts, full_bursts;
    uint64_t ends[PGO_BURST_END_COUNT];
    uint64_t missed_stops;  /* that found the thread in a system call, or with a signal to take */
    uint64_t put_off_stops; /* because a child of the thread might end meanwhile */
    uint64_t threads, processes;
    uint64_t file_size;
    int64_t elapsed, program_cpu_time, held_time, recorder_cpu_time;
    uint64_t refusals;                         /* processes that could not be recorded */
    PGO_VECTOR(struct pgo_error *) complaints; /* about the first few of them */
};

struct pgo_recorder;

/* Starts the command, or checks the process. Call it in the tracer. It borrows its arguments. */
struct pgo_error *pgo_recorder_create(const struct pgo_record_options *options, struct pgo_relay *relay,
                                      struct pgo_recorder **ret);

/* Lets go of all threads, however long that takes. */
void pgo_recorder_destroy(struct pgo_recorder *recorder);
PGO_DEFINE_OWNED(pgo_recorder)

/* Records until the program ends, the time is up or the user says so, and completes the file. The tally lives
 * as long as the recorder. If the front has been killed, there is neither tally nor file. */
struct pgo_error *pgo_recorder_run(struct pgo_recorder *recorder, const struct pgo_record_tally **ret);

bool pgo_recorder_command_is_running(const struct pgo_recorder *recorder);

/* Waits for the command to end, and gives the relay its status. False if a thread is then still held, being
 * blocked in the rest of a transfer, and the front should not wait for that. */
bool pgo_recorder_wait(struct pgo_recorder *recorder);
