/* One thread's counting of samples, with a lane for each binary. */
#pragma once

#include "counts/counter.h"
#include "gen/subject.h"
#include "gen/tally.h"
#include "gen/unwinder.h"
#include "perf/history.h"

struct pgo_lane {
    const struct pgo_elf *unwinds; /* NULL if contexts are not wanted */
    struct pgo_unwinder *unwinder;
    struct pgo_counter traces, mispredicts, hits;
    struct pgo_counts rest; /* only for the name of the hits' event */
    uint64_t samples;
    uint64_t last_sample;  /* the serial of the last that was counted here */
    uint32_t window_count; /* in the current view */
};

/* A zeroed one is empty and ready. */
struct __attribute__((aligned(64))) pgo_lanes {
    PGO_VECTOR(struct pgo_lane) lanes;
    bool wants_mispredicts, ignores_branches;
    uint32_t only_pid;    /* or 0 */
    bool has_met_process; /* some sample was of that process, or of any */
    uint64_t samples[PGO_SAMPLE_FATES];

    const struct pgo_recording *recording;
    const struct pgo_history *history;
    struct pgo_epoch epoch;
    uint64_t serial, latest_time;
    PGO_VECTOR(struct pgo_branch) branches; /* of a sample that is being translated */
    PGO_VECTOR(struct pgo_frame_address) chain;
};

/* Leaves them empty. */
void pgo_lanes_deinit(struct pgo_lanes *lanes);

/* Adds lanes for the subjects that have none yet. */
void pgo_lanes_prepare(struct pgo_lanes *lanes, pgo_subjects subjects, const struct pgo_gen_options *options);

/* The owners of the history's windows are subjects. */
struct pgo_error *pgo_lanes_count_chunk(struct pgo_lanes *lanes, const struct pgo_recording *recording,
                                        const struct pgo_history *history, size_t chunk);

/* The same for this thread's share of pgo_recording_read_ahead(). */
void pgo_lanes_count_ahead(struct pgo_lanes *lanes, struct pgo_recording *recording,
                           const struct pgo_history *history, size_t until);

/* Moves what the lane has counted to `counts`. */
void pgo_lane_drain(struct pgo_lane *lane, struct pgo_counts *counts);
