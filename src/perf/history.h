/* Where some binaries lay in each process of a recording, at each time. Threads may share a history. */
#pragma once

#include "perf/recording.h"

/* The windows onto the binaries in one process: sorted by address, and disjoint. A large view may show a
 * window ahead of its time, at an address where no other code has been. */
struct pgo_view {
    const struct pgo_window *at;
    uint32_t len;
};

struct pgo_history;

#define PGO_NO_OWNER UINT32_MAX

/* `owners` tells, for each of the recording's files, which binary it is, or PGO_NO_OWNER.
 * Windows are cut off at the file offset `offset_limit`. */
struct pgo_error *pgo_history_create(const struct pgo_recording *recording, const uint32_t *owners,
                                     uint64_t offset_limit, struct pgo_history **ret);

/* For a recording that lists no mappings: every process has `view`, which is copied, all the time. */
struct pgo_history *pgo_history_create_fixed(struct pgo_view view);

void pgo_history_destroy(struct pgo_history *history);
PGO_DEFINE_OWNED(pgo_history)

/* True only if every sample up to `time` finds the same in both. `later` knows all the processes of
 * `earlier`. */
bool pgo_history_is_unchanged(const struct pgo_history *earlier, const struct pgo_history *later,
                              uint64_t time);

/* A view, and for how long it holds. Start with a zeroed one. */
struct pgo_epoch {
    uint32_t pid;
    uint64_t since, until;
    struct pgo_view view;
};

struct pgo_epoch pgo_history_find(const struct pgo_history *history, uint32_t pid, uint64_t time);

/* Makes `epoch` that of the sample. Samples come in runs, so it mostly is already. */
static inline void pgo_history_seek(const struct pgo_history *history, const struct pgo_sample *sample,
                                    struct pgo_epoch *epoch) {
    if (sample->pid != epoch->pid || sample->time < epoch->since || sample->time >= epoch->until)
        *epoch = pgo_history_find(history, sample->pid, sample->time);
}
