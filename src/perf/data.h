/* What the parts of the reader of perf.data share: data.c and data_parts.c walk its files, data_changes.c
 * notes all records but samples, and data_samples.c reads those. */
#pragma once

#include "perf/header.h"
#include "perf/reader.h"

/* Whole records. Without timestamps, the time of one is `time_base` plus its position. */
struct pgo_perf_run {
    struct pgo_cursor records;
    uint64_t time_base;
};

struct pgo_error *pgo_perf_read_samples(const struct pgo_perf_header *header, struct pgo_perf_run run,
                                        pgo_sample_visitor *visit, void *context);

/* The first mapping of a file. */
struct pgo_perf_file {
    char *name; /* under which perf lists its build id; NULL if the mapping had that */
    uint64_t inode;
};

/* What a skim gathers beside the recording's changes. Start with the first two set. */
struct pgo_perf_skim {
    struct pgo_recording *recording;
    struct pgo_perf_header *header;
    PGO_VECTOR(struct pgo_perf_file) files; /* for each of the recording's */
    uint64_t lost_records, lost_samples, unlisted_processes;
    bool has_hardware_trace;
};

struct pgo_error *pgo_perf_note_record(struct pgo_perf_skim *skim, struct pgo_perf_record record,
                                       uint64_t time_base);

/* Gives the recording its events. */
void pgo_perf_skim_start(const struct pgo_perf_skim *skim);

/* Orders the changes, and gives the files their build ids, by what has been seen so far. */
void pgo_perf_skim_settle(const struct pgo_perf_skim *skim);

/* Notes what the recording lacks. */
void pgo_perf_skim_note_gaps(const struct pgo_perf_skim *skim);
void pgo_perf_skim_deinit(struct pgo_perf_skim *skim);
