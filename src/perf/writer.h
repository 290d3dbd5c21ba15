/* Writes perf.data: one event, whose samples hold branch stacks. Records take effect in the order written. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/guard.h"

#include <linux/perf_event.h>

enum {
    /* A record's size has 16 bits. Both of these fit in one. */
    PGO_PERF_MAX_BRANCHES = 2560,
    PGO_PERF_MAX_FRAMES = PERF_MAX_STACK_DEPTH,
};

struct pgo_perf_task {
    uint32_t pid, tid;
};

struct pgo_perf_mapping {
    uint64_t start, end, file_offset;
    const char *path;
    struct pgo_build_id build_id;
    uint8_t build_id_size;
};

struct pgo_perf_stacks {
    const struct perf_branch_entry *branches; /* newest first; at least one */
    const uint64_t *return_addresses;         /* innermost first, at the newest branch's target */
    size_t branch_count, return_count;
};

struct pgo_perf_writer;

/* `period` is the CPU time between samples, in nanoseconds. */
struct pgo_error *pgo_perf_writer_create(const char *path, uint64_t period, bool call_chains,
                                         struct pgo_perf_writer **ret);
/* Discards what has not been committed. */
void pgo_perf_writer_destroy(struct pgo_perf_writer *writer);
PGO_DEFINE_OWNED(pgo_perf_writer)

/* These only buffer. With `is_exec`, the process starts afresh, with no mappings. */
void pgo_perf_write_name(struct pgo_perf_writer *writer, struct pgo_perf_task task, const char *name,
                         bool is_exec);
void pgo_perf_write_mapping(struct pgo_perf_writer *writer, struct pgo_perf_task task,
                            const struct pgo_perf_mapping *mapping);
void pgo_perf_write_sample(struct pgo_perf_writer *writer, struct pgo_perf_task task,
                           const struct pgo_perf_stacks *stacks);

/* Writes the buffer out if it has grown large. */
struct pgo_error *pgo_perf_writer_drain(struct pgo_perf_writer *writer);

/* Completes the file, and gives its size. */
struct pgo_error *pgo_perf_writer_commit(struct pgo_perf_writer *writer, uint64_t *size);
