/* What perf.data says about its records: where they lie, how each event lays them out, and the build ids.
 * The format is in Linux's tools/perf/Documentation/perf.data-file-format.txt. */
#pragma once

#include "base/build_id.h"
#include "base/file.h"
#include "base/vector.h"
#include "perf/deferred.h"
#include "perf/records.h"

#define PGO_DAMAGED_RECORDING_REMEDY "copy the recording again, or record again and let perf finish"

struct pgo_perf_event {
    struct perf_event_attr attr;
    const char *name;  /* or NULL */
    bool is_secondary; /* see struct pgo_sample */
};

struct pgo_perf_event_id {
    uint64_t id;
    uint32_t event;
};

/* How far perf got, and how much of that is left. */
enum pgo_perf_ending {
    PGO_PERF_WHOLE,
    PGO_PERF_OPEN_ENDED, /* written to a pipe, so nothing says how long it is */
    PGO_PERF_KILLED,     /* perf never came back to fill in the header */
    PGO_PERF_CUT_IN_RECORDS,
    PGO_PERF_CUT_AFTER_RECORDS,
};

struct pgo_perf_header {
    struct pgo_origin origin;
    struct pgo_cursor records; /* as far as the file has them */
    uint64_t records_size;     /* as far as the header knows */
    enum pgo_perf_ending ending;
    bool has_sibling_files;                   /* `perf record --threads` */
    PGO_VECTOR(struct pgo_perf_event) events; /* at least one */
    /* Sorted; empty if records need not be told apart, or cannot be. */
    PGO_VECTOR(struct pgo_perf_event_id) ids;
    bool layouts_differ;
    bool is_timed;         /* samples and all other records have timestamps */
    bool is_unordered;     /* they have none, and came through several buffers */
    bool has_pids;         /* every sample has one */
    GHashTable *build_ids; /* from a path to its struct pgo_build_id, which is unknown if it has several */
    bool defers_chains;
    struct pgo_deferred_chains deferred; /* if so; the skim fills them in */
};

/* Borrows `file`. pgo_perf_header_deinit() must follow, even after a failure. */
struct pgo_error *pgo_perf_header_init(struct pgo_perf_header *header, const struct pgo_file *file);
void pgo_perf_header_deinit(struct pgo_perf_header *header);

/* For an entry of the table of build ids, which a pipe has among its records. */
struct pgo_error *pgo_perf_header_add_build_id(struct pgo_perf_header *header, struct pgo_perf_record entry);

/* NULL if no event has this id, and it matters which has. */
const struct pgo_perf_event *pgo_perf_event_with_id(const struct pgo_perf_header *header, uint64_t id);

/* Whether its samples fall evenly over the time that the program ran, or over its instructions. */
bool pgo_perf_event_measures_work(const struct pgo_perf_event *event);
