/* A parallel loop whose outcome does not depend on the number of threads. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { PGO_MAX_THREADS = 1024 };

/* How a job may use the machine. Zeroed, it uses every core and reports nothing. */
struct pgo_parallel {
    unsigned threads;
    /* Told how far a named loop has come. Loops may overlap, so any thread may call it. */
    void (*progress)(void *context, const char *activity, size_t done, size_t total);
    void *progress_context;
};

/* `worker` is below pgo_parallel_workers(), and no two tasks of a loop hold the same one at once. */
typedef struct pgo_error *pgo_task(void *context, size_t index, unsigned worker);

unsigned pgo_parallel_workers(const struct pgo_parallel *parallel);

/* Runs `task` for each index below `count`, starting them in order. After a failure no more are started,
 * and the error of the lowest index is returned. Loops may nest. `activity` may be NULL. */
struct pgo_error *pgo_parallel_for(const struct pgo_parallel *parallel, const char *activity, size_t count,
                                   pgo_task *task, void *context);

/* The indices from `first` up to, but not including, `end`. */
struct pgo_span {
    size_t first, end;
};

typedef struct pgo_error *pgo_span_task(void *context, struct pgo_span span, unsigned worker);

/* The same for items too small to be a task each: a task gets `grain` of them, or the rest. */
struct pgo_error *pgo_parallel_for_spans(const struct pgo_parallel *parallel, const char *activity,
                                         size_t count, size_t grain, pgo_span_task *task, void *context);
