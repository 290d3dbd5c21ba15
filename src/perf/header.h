/* What perf.data says about its records: where they lie, how each event lays them out, and the build ids.
 * The format is in Linux's tools/perf/Documentation/perf.data-file-format.txt. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/vector.h"

/* The fields of perf_event_attr that shape an event's records. */
struct pgo_perf_event {
    uint64_t sample_type, read_format, branch_sample_type;
    bool sample_id_all;
};

struct pgo_perf_event_id {
    uint64_t id;
    uint32_t event;
};

struct pgo_perf_header {
    struct pgo_origin origin;
    struct pgo_cursor records;
    PGO_VECTOR(struct pgo_perf_event) events; /* at least one */
    PGO_VECTOR(struct pgo_perf_event_id) ids; /* sorted; empty if all events share one layout */
    bool is_timed;                            /* samples and all other records have timestamps */
    bool has_pids;                            /* every sample has one */
    GHashTable *build_ids;                    /* from a path to its struct pgo_build_id */
};

/* Borrows `file`. pgo_perf_header_deinit() must follow, even after a failure. */
struct pgo_error *pgo_perf_header_init(struct pgo_perf_header *header, const struct pgo_file *file);
void pgo_perf_header_deinit(struct pgo_perf_header *header);

/* NULL if no event has this id. */
const struct pgo_perf_event *pgo_perf_event_with_id(const struct pgo_perf_header *header, uint64_t id);
