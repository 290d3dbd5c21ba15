/* What the two readers and the recording that they fill need of each other. */
#pragma once

#include "base/text.h"
#include "perf/recording.h"

/* Large enough to hide the cost of handing out a chunk, small enough to keep little resident. */
enum { PGO_CHUNK_SIZE = 8 << 20 };

typedef PGO_VECTOR(struct pgo_frame_address) pgo_chain;

/* Each skims `recording->file`, and sets the changes, the events, the gaps and how chunks are read. */
struct pgo_error *pgo_perf_data_skim(struct pgo_recording *recording);
struct pgo_error *pgo_perf_script_skim(struct pgo_recording *recording);

void pgo_recording_add_change(struct pgo_recording *recording, struct pgo_change change);

struct pgo_mapping {
    struct pgo_text path;
    struct pgo_build_id build_id;
    bool is_code;
};

/* Completes `change`, which has its pid and its window as recorded. Adds the file to `files` if it is new. */
void pgo_recording_describe_mapping(struct pgo_recording *recording, const struct pgo_mapping *mapping,
                                    struct pgo_change *change);

/* The note starts with the recording's path. */
void pgo_recording_note(struct pgo_recording *recording, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks the recording as cut short, with a note on the sizes in its gaps. */
void pgo_recording_note_cut(struct pgo_recording *recording);
