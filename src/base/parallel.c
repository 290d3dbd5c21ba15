#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

struct loop {
    const struct pgo_parallel *parallel;
    const char *activity;
    size_t count;
    pgo_task *task;
    void *context;
    atomic_size_t next;
};

struct worker {
    struct loop *loop;
    unsigned number;
    GThread *thread;
    struct pgo_error *error;
    size_t failed_index;
};

unsigned pgo_parallel_workers(const struct pgo_parallel *parallel) {
    if (parallel->threads)
        return parallel->threads;
    /* Before 2.78, GLib counts the cores that a container or taskset has taken away. */
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

static void *work(void *argument) {
    struct worker *worker = argument;
    struct loop *loop = worker->loop;
    for (size_t index; (index = loop->next++) < loop->count;) {
        if (worker->number == 0 && loop->activity && loop->parallel->progress)
            loop->parallel->progress(loop->parallel->progress_context, loop->activity, index, loop->count);
        worker->error = loop->task(loop->context, index, worker->number);
        if (worker->error) {
            worker->failed_index = index;
            loop->next = loop->count;
            break;
        }
    }
    return NULL;
}

struct pgo_error *pgo_parallel_for(const struct pgo_parallel *parallel, const char *activity, size_t count,
                                   pgo_task *task, void *context) {
    if (count == 0)
        return NULL;
    struct loop loop = {parallel, activity, count, task, context, 0};
    unsigned worker_count = pgo_parallel_workers(parallel);
    worker_count = MIN(worker_count, count);
    g_autofree struct worker *workers = g_new(struct worker, worker_count);
    for (unsigned i = worker_count; i-- > 0;) {
        workers[i] = (struct worker){.loop = &loop, .number = i};
        /* If the system refuses a thread, the others do its share. */
        if (i > 0)
            workers[i].thread = g_thread_try_new("pgokit", work, &workers[i], NULL);
        else
            work(&workers[i]);
    }

    struct pgo_error *first = NULL;
    size_t first_index = count;
    for (struct worker *worker = workers; worker < workers + worker_count; worker++) {
        if (worker->thread)
            g_thread_join(worker->thread);
        if (worker->error && worker->failed_index < first_index) {
            pgo_error_destroy(first);
            first = g_steal_pointer(&worker->error);
            first_index = worker->failed_index;
        }
        pgo_error_destroy(worker->error);
    }
    return first;
}

struct span_loop {
    size_t count, grain;
    pgo_span_task *task;
    void *context;
};

static struct pgo_error *run_span(void *context, size_t index, unsigned worker) {
    const struct span_loop *loop = context;
    size_t first = index * loop->grain;
    return loop->task(loop->context, (struct pgo_span){first, MIN(first + loop->grain, loop->count)}, worker);
}

struct pgo_error *pgo_parallel_for_spans(const struct pgo_parallel *parallel, const char *activity,
                                         size_t count, size_t grain, pgo_span_task *task, void *context) {
    return pgo_parallel_for(parallel, activity, (count + grain - 1) / grain, run_span,
                            &(struct span_loop){count, grain, task, context});
}
