/* What the two readers and the recording that they fill need of each other. */
#pragma once

#include "perf/recording.h"

/* For the kinds of perf.data that only perf reads. */
#define PGO_CONVERT_REMEDY "pass on the output of " PGO_SCRIPT_COMMAND " instead"

/* Large enough to hide the cost of handing out a chunk, small enough to keep little resident. */
enum { PGO_CHUNK_SIZE = 8 << 20 };

typedef PGO_VECTOR(struct pgo_frame_address) pgo_chain;

/* Each skims `recording->file`, and sets `read_samples`, the changes and the cuts. */
struct pgo_error *pgo_perf_data_skim(struct pgo_recording *recording);
struct pgo_error *pgo_perf_script_skim(struct pgo_recording *recording);

/* Ends a chunk, and starts the next, at `position`. */
void pgo_recording_cut(struct pgo_recording *recording, size_t position);

void pgo_recording_add_change(struct pgo_recording *recording, struct pgo_change change);

/* The index in `files` of this path with this build id, which is added if new. */
uint32_t pgo_recording_file(struct pgo_recording *recording, const char *path, size_t path_len,
                            struct pgo_build_id build_id);
