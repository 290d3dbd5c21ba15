/* What the two readers and the recording that they fill need of each other. */
#pragma once

#include "base/text.h"
#include "perf/recording.h"

/* Large enough to hide the cost of handing out a chunk, small enough to keep little resident. Under the
 * sanitizer, even the recordings of tests and fuzzers are to have several. */
#ifdef PGO_ADDRESS_SANITIZER
enum { PGO_CHUNK_SIZE = 4 << 10 };
#else
enum { PGO_CHUNK_SIZE = 4 << 20 };
#endif

typedef PGO_VECTOR(struct pgo_frame_address) pgo_chain;
typedef PGO_VECTOR(struct pgo_branch) pgo_branches;

/* Each skims `recording->file`, and sets the changes, the events, the gaps and how chunks are read. */
struct pgo_error *pgo_perf_data_skim(struct pgo_recording *recording, bool may_preview);
struct pgo_error *pgo_perf_script_skim(struct pgo_recording *recording, const struct pgo_parallel *parallel);

void pgo_recording_add_change(struct pgo_recording *recording, struct pgo_change change);
void pgo_recording_sort_changes(struct pgo_recording *recording);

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
