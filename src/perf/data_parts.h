/* A file with records: the recording's own, or one that `perf record --threads` wrote beside it. It is
 * skimmed a chunk at a time. Compressed records, and all after the first of them, are unpacked for that. */
#pragma once

#include "perf/data.h"
#include "perf/unpack.h"

/* Start with the first four set. */
struct pgo_perf_part {
    const struct pgo_file *file;
    struct pgo_origin origin;
    struct pgo_perf_run rest; /* of the skim */
    bool may_be_torn;         /* or else the records have to fill `rest` */

    struct pgo_file sibling; /* what `file` points to, if it is one */
    struct pgo_unpacker *unpacker;
    uint32_t next_block;
    uint64_t end_time; /* once it is skimmed: past the times of its records */
};

void pgo_perf_part_deinit(struct pgo_perf_part *part);

struct pgo_perf_chunk {
    const struct pgo_perf_part *part;
    size_t start, end; /* in the file, or both 0 */
    uint32_t block;    /* in that case, of the unpacker */
};

/* Start with a zeroed one. pgo_perf_chunk_close() must follow, even after a failure. */
struct pgo_perf_open_chunk {
    struct pgo_perf_chunk chunk; /* its part is NULL past the end */
    struct pgo_perf_run run;
    size_t file_position; /* of its end */
    struct pgo_unpacked unpacked;
    char *label;
    struct pgo_origin origin;
};

/* Notes the records of the next chunk in `skim`, and leaves it open. */
struct pgo_error *pgo_perf_part_skim(struct pgo_perf_part *part, struct pgo_perf_skim *skim,
                                     struct pgo_perf_open_chunk *ret);

struct pgo_error *pgo_perf_chunk_open(struct pgo_perf_chunk chunk, struct pgo_perf_open_chunk *ret);

/* Takes its records out of memory. */
void pgo_perf_chunk_close(struct pgo_perf_open_chunk *open);
