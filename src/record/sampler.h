/* Takes a burst from each thread that is due, and writes it. */
#pragma once

#include "record/hold.h"
#include "record/record.h"
#include "record/watch.h"

/* At most. So a thread that is often asleep, or whose bursts end early, has some chances to catch up. */
enum { PGO_POLLS_PER_PERIOD = 4 };

struct pgo_sampler {
    struct pgo_watch watch;
    struct pgo_holds holds;
    struct pgo_perf_writer *writer; /* NULL once the recording has ended */
    struct pgo_interpreter *interpreter;
    struct pgo_burst_limits limits;
    int64_t period; /* CPU nanoseconds per burst */
    GHashTable *placements;
    struct pgo_record_tally tally;
};

/* All but the watch, which has to wait for the process. */
struct pgo_error *pgo_sampler_init(struct pgo_sampler *sampler, const struct pgo_record_options *options);
void pgo_sampler_deinit(struct pgo_sampler *sampler);

/* Asks a thread that is due to stop, and tells whether it will. */
bool pgo_sampler_request(struct pgo_sampler *sampler, struct pgo_thread *thread);

/* Takes each `status` that waitpid() gives. The thread has been idle `since` then. */
void pgo_sampler_update(struct pgo_sampler *sampler, pid_t tid, int status, int64_t since);
