#include "gen/count.h"

#include "counts/counter.h"
#include "gen/identify.h"

#include <inttypes.h>

enum {
    /* So many recordings are open at once: enough to keep all threads busy when each is small. */
    RECORDINGS_PER_WORKER = 4,
    PREFETCH_BYTES = 2048,
};

/* One thread's work on one binary. */
struct lane {
    const struct pgo_history *history;
    struct pgo_epoch epoch;
    struct pgo_counter counter;
};

struct __attribute__((aligned(64))) worker {
    PGO_VECTOR(struct lane) lanes; /* one for each subject */
    uint64_t samples[PGO_SAMPLE_FATES];
};

struct input {
    const char *path;
    struct pgo_recording *recording;
    PGO_VECTOR(struct pgo_history *) histories; /* one for each subject */
};

struct chunk {
    const struct input *input;
    size_t index;
};

struct job {
    const struct pgo_gen_options *options;
    pgo_subjects subjects;
    PGO_VECTOR(struct worker) workers;
    PGO_VECTOR(struct input) inputs; /* the open ones */
    PGO_VECTOR(struct chunk) chunks; /* theirs */
    bool lacks_mappings;             /* some recording lists none */
};

/* The inner loop */

static inline uint32_t offset_in_window(struct pgo_window window, uint64_t address) {
    uint64_t distance = address - window.start;
    /* Masks keep the compiler from branching: whether a call leaves the binary is hard to predict. */
    return (uint32_t)(window.file_offset + distance) | -(uint32_t)(distance >= window.size);
}

static uint32_t offset_in_view(struct pgo_view view, uint64_t address) {
    uint32_t after = PGO_PARTITION_POINT(window, view, window->start <= address);
    return after ? offset_in_window(view.at[after - 1], address) : PGO_OUTSIDE;
}

/* Inlined twice, so that the usual case of one window has a loop of its own. */
static inline __attribute__((always_inline)) bool count_stack(struct pgo_counter *counter,
                                                              struct pgo_view view,
                                                              const struct pgo_sample *sample,
                                                              bool one_window) {
    const struct pgo_window window = view.at[0];
    const uint64_t weight = sample->weight;
    bool touched = false;
    uint32_t next_from = PGO_OUTSIDE;
    for (const struct pgo_branch *branch = sample->branches, *end = branch + sample->branch_count;
         branch < end; branch++) {
        __builtin_prefetch((const void *)((uintptr_t)branch + PREFETCH_BYTES));
        uint32_t from =
            one_window ? offset_in_window(window, branch->from) : offset_in_view(view, branch->from);
        uint32_t to = one_window ? offset_in_window(window, branch->to) : offset_in_view(view, branch->to);
        if ((from & to) == PGO_OUTSIDE)
            continue;
        pgo_counter_add(counter, from, to, next_from, weight);
        next_from = from;
        touched = true;
    }
    return touched;
}

static enum pgo_sample_fate count_in_lanes(struct worker *worker, const struct pgo_sample *sample) {
    if (sample->branch_count == 0)
        return PGO_SAMPLE_NO_BRANCHES;
    if (sample->is_filtered)
        return PGO_SAMPLE_FILTERED;
    bool used = false;
    PGO_FOREACH (lane, worker->lanes) {
        pgo_history_seek(lane->history, sample, &lane->epoch);
        struct pgo_view view = lane->epoch.view;
        if (view.len == 0)
            continue;
        pgo_counter_prepare(&lane->counter);
        used |= view.len == 1 ? count_stack(&lane->counter, view, sample, true)
                              : count_stack(&lane->counter, view, sample, false);
    }
    return used ? PGO_SAMPLE_USED : PGO_SAMPLE_ELSEWHERE;
}

static void count_sample(void *context, const struct pgo_sample *sample) {
    struct worker *worker = context;
    worker->samples[count_in_lanes(worker, sample)] += sample->weight;
}

static struct pgo_error *count_chunk(void *context, size_t index, unsigned worker_number) {
    const struct job *job = context;
    struct chunk chunk = job->chunks.at[index];
    struct worker *worker = &job->workers.at[worker_number];
    for (uint32_t i = 0; i < worker->lanes.len; i++) {
        worker->lanes.at[i].history = chunk.input->histories.at[i];
        worker->lanes.at[i].epoch = (struct pgo_epoch){0};
    }
    return pgo_recording_read_chunk(chunk.input->recording, chunk.index, count_sample, worker);
}

/* Recordings */

static struct pgo_error *open_input(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct input *input = &((struct job *)context)->inputs.at[index];
    return pgo_recording_open(input->path, &input->recording);
}

static void close_inputs(struct job *job) {
    PGO_FOREACH (input, job->inputs) {
        PGO_FOREACH (history, input->histories)
            pgo_history_destroy(*history);
        PGO_FREE(input->histories);
        pgo_recording_destroy(input->recording);
    }
    job->inputs.len = job->chunks.len = 0;
}

static struct pgo_error *count_inputs(struct job *job) {
    const struct pgo_parallel *parallel = &job->options->parallel;
    PGO_TRY(pgo_parallel_for(parallel, NULL, job->inputs.len, open_input, job));
    PGO_FOREACH (input, job->inputs) {
        job->lacks_mappings |= input->recording->files.len == 0;
        PGO_FOREACH (subject, job->subjects) {
            struct pgo_history *history = NULL;
            PGO_TRY(pgo_identify(subject, input->recording, &history));
            PGO_PUSH(input->histories, history);
        }
        for (size_t i = 0; i < pgo_recording_chunk_count(input->recording); i++)
            PGO_PUSH(job->chunks, (struct chunk){input, i});
    }
    return pgo_parallel_for(parallel, "counting branches", job->chunks.len, count_chunk, job);
}

/* Leaves the last recordings open. */
static struct pgo_error *count_all(struct job *job) {
    for (const char *const *path = job->options->recordings; *path;) {
        close_inputs(job);
        while (*path && job->inputs.len < RECORDINGS_PER_WORKER * job->workers.len)
            PGO_PUSH(job->inputs, (struct input){.path = *path++});
        PGO_TRY(count_inputs(job));
    }
    return NULL;
}

/* The outcome */

static void gather(struct job *job, struct pgo_gen_tally *tally) {
    PGO_FOREACH (worker, job->workers)
        for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
            tally->samples[fate] += worker->samples[fate];
    for (uint32_t i = 0; i < job->subjects.len; i++) {
        struct pgo_counter *sum = &job->workers.at[0].lanes.at[i].counter;
        for (uint32_t other = 1; other < job->workers.len; other++)
            pgo_counter_absorb(sum, &job->workers.at[other].lanes.at[i].counter);
        job->subjects.at[i].counts.traces = pgo_counter_finish(sum);
        pgo_counts_normalize(&job->subjects.at[i].counts);
    }
}

static struct pgo_error *explain_no_counts(const struct job *job, const struct pgo_subject *subject,
                                           const uint64_t *samples) {
    const struct pgo_recording *last = job->inputs.at[job->inputs.len - 1].recording;
    g_autofree char *source =
        g_strconcat(last->file.path, job->options->recordings[1] ? " and the others" : "", NULL);
    uint64_t with_branches = samples[PGO_SAMPLE_USED] + samples[PGO_SAMPLE_ELSEWHERE];
    if (!with_branches && samples[PGO_SAMPLE_FILTERED])
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: the branch stacks hold only some kinds "
                             "of branch",
                             source),
            "record with `perf record -b`, without -j filters or --call-graph lbr");
    if (!with_branches && samples[PGO_SAMPLE_NO_BRANCHES])
        return pgo_error_advise(pgo_error_create("%s: no usable sample: none has a branch stack", source),
                                "record with `perf record -b` on a processor with LBR; text has to come "
                                "from " PGO_SCRIPT_COMMAND);
    if (!with_branches)
        return pgo_error_advise(pgo_error_create("%s: no usable sample: there are no samples at all", source),
                                "record a longer run, or with a shorter period");
    if (!subject->is_mapped)
        return pgo_identify_absence(subject, last);
    return pgo_error_advise(
        pgo_error_create("%s: no usable sample: none of the %" PRIu64 " in %s has a branch in it",
                         subject->binary->elf.file.path, with_branches, source),
        "%s",
        job->lacks_mappings ? "the text lists no mappings: make it with `perf script --show-mmap-events`"
                            : "record a run that spends time in this binary, or name the one that ran");
}

static struct pgo_error *run(struct job *job, struct pgo_gen_tally *tally) {
    PGO_TRY(count_all(job));
    g_assert(job->inputs.len > 0);
    gather(job, tally);
    PGO_FOREACH (subject, job->subjects) {
        if (subject->counts.traces.len == 0)
            return explain_no_counts(job, subject, tally->samples);
        if (subject->is_unverified)
            PGO_TRY(pgo_identify_by_branches(subject));
    }
    return NULL;
}

struct pgo_error *pgo_count_recordings(const struct pgo_gen_options *options, pgo_subjects subjects,
                                       struct pgo_gen_tally *tally) {
    struct job job = {.options = options, .subjects = subjects};
    job.workers.len = pgo_parallel_workers(&options->parallel);
    job.workers.at = g_aligned_alloc0(job.workers.len, sizeof(struct worker), _Alignof(struct worker));
    PGO_FOREACH (worker, job.workers)
        while (worker->lanes.len < subjects.len)
            PGO_PUSH(worker->lanes, (struct lane){0});

    struct pgo_error *error = run(&job, tally);

    close_inputs(&job);
    PGO_FOREACH (worker, job.workers) {
        PGO_FOREACH (lane, worker->lanes)
            pgo_counter_deinit(&lane->counter);
        PGO_FREE(worker->lanes);
    }
    g_aligned_free(job.workers.at);
    PGO_FREE(job.inputs);
    PGO_FREE(job.chunks);
    return error;
}
