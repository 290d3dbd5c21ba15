/* A recording: perf.data, or the text that `perf script` makes of it.
 *
 * Opening one skims it for what was mapped where, and cuts it into chunks. Threads may then read the
 * samples of different chunks at once. Only the chunks being read are resident. */
#pragma once

#include "base/build_id.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/vector.h"
#include "perf/kernel.h"

/* What makes the best text of a recording, for remedies. */
#define PGO_SCRIPT_COMMAND "`perf script --show-mmap-events --show-task-events -F pid,ip,brstack`"

/* A sample that does not say which process it came from. */
#define PGO_ANY_PID (UINT32_MAX - 1)
/* A sample from inside a virtual machine, whose addresses mean nothing here. */
#define PGO_GUEST_PID (UINT32_MAX - 2)

/* The layout of the kernel's perf_branch_entry, so that samples can point into the file. */
struct __attribute__((packed, may_alias)) pgo_branch {
    uint64_t from, to, flags;
};

static inline bool pgo_branch_is_mispredicted(const struct pgo_branch *branch) {
    return branch->flags & 1;
}

/* An address of a call chain, which may point into the file too. */
struct __attribute__((packed, may_alias)) pgo_frame_address {
    uint64_t address;
};

struct pgo_sample {
    uint32_t pid;
    uint32_t event; /* an index into the recording's `events` */
    uint64_t ip;    /* 0 if it was not recorded */
    /* The place of the sample, then the return addresses, innermost first; without perf's context markers. */
    const struct pgo_frame_address *chain;
    size_t chain_len;
    uint64_t time;                     /* on the scale of pgo_change.time */
    uint64_t weight;                   /* how many equal samples this one stands for */
    const struct pgo_branch *branches; /* newest first */
    size_t branch_count;
    bool is_filtered; /* only some kinds of branch were recorded, so code did not run straight between them */
    bool is_secondary; /* it has no branches, and another event of the recording measures time better */
};

struct pgo_event {
    char *name; /* as perf calls it, or "" */
    bool has_branches, has_chains;
};

/* What a recording lacks, or has beyond what is read. */
struct pgo_gaps {
    bool is_cut_short;        /* it was killed, or lost its end */
    uint64_t whole_bytes;     /* of records that are whole */
    uint64_t expected_bytes;  /* of all records, as far as the file tells */
    uint64_t lost_records;    /* that the kernel dropped because perf fell behind */
    uint64_t unknown_records; /* skipped */
};

struct pgo_mapped_file {
    char *path;
    struct pgo_build_id build_id;
    bool is_doubtful; /* several files had the path, and the build id may be that of only one */
};

/* Part of a file at a run-time address. */
struct pgo_window {
    uint64_t start, size, file_offset;
    uint32_t owner,
        change; /* in a view of a history: which binary it shows, and which of the changes made it */
};

/* A change to the address space of a process. */
struct pgo_change {
    enum { PGO_CHANGE_MAP, PGO_CHANGE_FORK, PGO_CHANGE_EXEC } kind;
    uint32_t pid;
    uint64_t time;   /* a timestamp if all records have one, or else a position in the recording */
    uint32_t serial; /* orders changes of equal time */
    uint32_t parent; /* FORK */
    uint32_t file;   /* MAP: an index into `files`, or PGO_NOT_CODE */
    struct pgo_window window;
};

typedef PGO_VECTOR(struct pgo_change) pgo_changes;

#define PGO_NOT_CODE UINT32_MAX

typedef void pgo_sample_visitor(void *context, const struct pgo_sample *sample);

struct pgo_recording {
    struct pgo_file file;
    PGO_VECTOR(struct pgo_mapped_file) files; /* those mapped as code */
    pgo_changes changes;                      /* in order of time */
    PGO_VECTOR(struct pgo_event) events;      /* at least one */
    struct pgo_gaps gaps;
    PGO_VECTOR(char *) notes; /* what the user should hear of the gaps; each names the file */
    bool pids_are_exact;      /* every sample names its process, and every fork is among the changes */
    bool is_previewed;        /* only its start has been skimmed: see pgo_recording_read_ahead() */

    size_t chunk_count;

    /* For the readers. */
    GHashTable *file_index;
    void *reader;
    GDestroyNotify destroy_reader;
    struct pgo_error *(*read_chunk)(const struct pgo_recording *, size_t chunk, pgo_sample_visitor *,
                                    void *context);
};

struct pgo_skim_options {
    const struct pgo_parallel *parallel;
    bool may_preview;
};

/* Takes `opened` over, and leaves it zeroed. */
struct pgo_error *pgo_recording_open(struct pgo_file *opened, const struct pgo_skim_options *options,
                                     struct pgo_recording **ret);
void pgo_recording_destroy(struct pgo_recording *recording);
PGO_DEFINE_OWNED(pgo_recording)

/* The sample, its chain and its branches are valid only during the visit. */
static inline struct pgo_error *pgo_recording_read_chunk(const struct pgo_recording *recording, size_t chunk,
                                                         pgo_sample_visitor *visit, void *context) {
    return recording->read_chunk(recording, chunk, visit, context);
}

/* Most recordings map nothing that matters after their start. So after a preview, the rest of the skim can
 * show the samples on its way, which saves reading or unpacking them twice.
 *
 * Any number of threads may call the first at once. They share the chunks out, in order, until the position
 * `until` in the file or a likely change, and meanwhile read nothing of the recording but its events. When
 * all have returned, the second completes the skim, and says how many leading chunks were shown and sound. */
void pgo_recording_read_ahead(struct pgo_recording *recording, size_t until, pgo_sample_visitor *visit,
                              void *context);
struct pgo_error *pgo_recording_finish_skim(struct pgo_recording *recording, size_t *ret);
