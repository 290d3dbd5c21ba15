#include "gen/count.h"

#include "gen/identify.h"
#include "gen/input.h"
#include "gen/lanes.h"
#include "gen/preaggregated.h"

#include <inttypes.h>

/* So many inputs are open at once: enough to keep all threads busy when each is small. */
enum { INPUTS_PER_WORKER = 4 };

/* Reading ahead goes in so many stages, only to show its progress. */
enum { STAGES = 100 };

struct chunk {
    const struct pgo_gen_input *input;
    size_t index;
};

struct job {
    struct pgo_gen *gen;
    PGO_VECTOR(struct pgo_lanes) workers;
    PGO_VECTOR(struct pgo_gen_input) inputs;
    struct {
        struct pgo_gen_input *at;
        uint32_t len;
    } batch;                         /* the open ones */
    PGO_VECTOR(struct chunk) chunks; /* theirs */
    GHashTable *subject_index;       /* where no binary was named */
    bool lacks_mappings;             /* some recording lists none */
    char *example;                   /* the files of one input, in words */
};

static void empty_lanes(const struct job *job) {
    PGO_FOREACH (worker, job->workers)
        pgo_lanes_deinit(worker);
}

static void job_deinit(struct job *job) {
    empty_lanes(job);
    g_aligned_free(job->workers.at);
    PGO_FOREACH (input, job->inputs)
        pgo_gen_input_deinit(input);
    PGO_FREE(job->inputs);
    PGO_FREE(job->chunks);
    g_hash_table_unref(job->subject_index);
    g_free(job->example);
}

/* Inputs */

/* Of several inputs, each has a thread to itself. */
static struct pgo_error *open_input(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    const struct pgo_skim_options options = {job->batch.len == 1 ? &job->gen->options->parallel
                                                                 : &(struct pgo_parallel){.threads = 1},
                                             .may_preview = job->inputs.len == 1};
    return pgo_gen_input_open(&job->batch.at[index], &options);
}

static struct pgo_error *take_preaggregated(struct pgo_gen *gen, const struct pgo_file *text) {
    if (!gen->options->binaries || gen->subjects.len > 1)
        return pgo_error_advise(pgo_error_create("%s: pre-aggregated text is about one binary", text->path),
                                "name just that one with -b");
    struct pgo_subject *subject = gen->subjects.at;
    PGO_GUARD(pgo_counts_deinit) struct pgo_counts counts = {0};
    uint64_t used_before = gen->tally.samples[PGO_SAMPLE_USED];
    PGO_TRY(pgo_preaggregated_read(text, &subject->binary->elf, &counts, &gen->tally, &counts.event));
    pgo_accumulate(&subject->samples, gen->tally.samples[PGO_SAMPLE_USED] - used_before);
    pgo_counts_absorb(&subject->counts, &counts);
    subject->is_mapped = subject->is_unverified = true;
    return NULL;
}

static struct pgo_error *find_owners(struct job *job, struct pgo_recorded_files files, uint32_t *owners) {
    job->example = job->example ?: pgo_recorded_files_describe(files);
    if (job->gen->options->binaries)
        return pgo_identify_named(job->gen->subjects, files, owners);
    pgo_identify_all(&job->gen->subjects, job->subject_index, files, owners);
    for (uint32_t i = 0; i < files.len; i++)
        pgo_subject_offer_path(&job->gen->subjects.at[owners[i]], files.at[i].path, job->gen->finder);
    return NULL;
}

static struct pgo_error *take_ledger(struct job *job, struct pgo_gen_input *input) {
    struct pgo_gen *gen = job->gen;
    struct pgo_ledger *ledger = &input->ledger;
    PGO_LOCAL_VECTOR(struct pgo_mapped_file, files);
    PGO_FOREACH (entry, ledger->entries)
        PGO_PUSH(files, (struct pgo_mapped_file){.path = entry->path, .build_id = entry->build_id});
    g_autofree uint32_t *owners = g_new(uint32_t, files.len);
    PGO_TRY(find_owners(job, (struct pgo_recorded_files){input->path, files.at, files.len}, owners));
    for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
        pgo_accumulate(&gen->tally.samples[fate], ledger->samples[fate]);
    for (uint32_t i = 0; i < files.len; i++) {
        struct pgo_ledger_entry *entry = &ledger->entries.at[i];
        if (owners[i] == PGO_NO_OWNER) {
            pgo_tally_drop(&gen->tally, entry->samples, PGO_SAMPLE_ELSEWHERE);
            continue;
        }
        if (gen->options->contexts.when == PGO_CONTEXTS_NEVER)
            pgo_contexts_deinit(&entry->counts.contexts);
        pgo_accumulate(&gen->subjects.at[owners[i]].samples, entry->samples);
        pgo_counts_absorb(&gen->subjects.at[owners[i]].counts, &entry->counts);
    }
    return NULL;
}

static void note_gaps(struct pgo_gen *gen, const struct pgo_recording *recording) {
    gen->gaps.is_cut_short |= recording->gaps.is_cut_short;
    pgo_accumulate(&gen->gaps.whole_bytes, recording->gaps.whole_bytes);
    pgo_accumulate(&gen->gaps.expected_bytes, recording->gaps.expected_bytes);
    pgo_accumulate(&gen->gaps.lost_records, recording->gaps.lost_records);
    pgo_accumulate(&gen->gaps.unknown_records, recording->gaps.unknown_records);
    PGO_FOREACH (note, recording->notes)
        PGO_PUSH(gen->notes, g_strdup(*note));
}

static void try_to_open(const struct pgo_gen *gen, struct pgo_subject *subject) {
    if (!subject->binary && !subject->trouble)
        subject->trouble = pgo_subject_open(subject, gen->options, gen->finder, gen->names);
}

/* Unwinding reads the code, so it cannot wait until the samples have shown which binaries matter. */
static void open_for_unwinding(struct pgo_gen *gen, const struct pgo_recording *recording) {
    bool has_both = false;
    PGO_FOREACH (event, recording->events)
        has_both |= event->has_branches && event->has_chains;
    if (!has_both || gen->options->contexts.when == PGO_CONTEXTS_NEVER)
        return;
    PGO_FOREACH (subject, gen->subjects) {
        try_to_open(gen, subject);
        subject->lost_chains |= !subject->binary;
    }
}

static struct pgo_error *make_history(struct job *job, const struct pgo_recording *recording,
                                      struct pgo_history **ret) {
    if (recording->files.len == 0 && job->gen->options->binaries) {
        *ret = pgo_identify_at_link_addresses(job->gen->subjects);
        return NULL;
    }
    g_autofree uint32_t *owners = g_new(uint32_t, recording->files.len);
    PGO_TRY(find_owners(
        job, (struct pgo_recorded_files){recording->file.path, recording->files.at, recording->files.len},
        owners));
    return pgo_history_create(recording, owners, PGO_OFFSET_LIMIT, ret);
}

static void prepare_lanes(const struct job *job) {
    PGO_FOREACH (input, job->batch)
        if (input->recording)
            open_for_unwinding(job->gen, input->recording);
    PGO_FOREACH (worker, job->workers)
        pgo_lanes_prepare(worker, job->gen->subjects, job->gen->options);
}

static struct pgo_error *count_ahead(void *context, size_t stage, unsigned worker) {
    const struct job *job = context;
    const struct pgo_gen_input *input = job->batch.at;
    pgo_lanes_count_ahead(&job->workers.at[worker], input->recording, input->history,
                          stage < STAGES ? input->recording->file.size / STAGES * stage : SIZE_MAX);
    return NULL;
}

/* Counts the only input by the mappings of its preview. `*ret` chunks are done, if the rest bears those out.
 */
static struct pgo_error *take_previewed(struct job *job, struct pgo_gen_input *input, size_t *ret) {
    /* The rest may yet have the build that the preview lacks. */
    pgo_error_destroy(make_history(job, input->recording, &input->history));
    input->history = input->history ?: pgo_history_create_fixed((struct pgo_view){0});
    prepare_lanes(job);
    PGO_TRY(pgo_parallel_for(&job->gen->options->parallel, "counting branches", STAGES + job->workers.len,
                             count_ahead, job));
    PGO_TRY(pgo_recording_finish_skim(input->recording, ret));
    PGO_OWNED(pgo_history) *guess = g_steal_pointer(&input->history);
    PGO_TRY(make_history(job, input->recording, &input->history));
    uint64_t latest_time = 0;
    PGO_FOREACH (worker, job->workers)
        latest_time = MAX(latest_time, worker->latest_time);
    if (*ret == 0 || !pgo_history_is_unchanged(guess, input->history, latest_time)) {
        empty_lanes(job);
        *ret = 0;
    }
    return NULL;
}

static struct pgo_error *take_recording(struct job *job, struct pgo_gen_input *input) {
    const struct pgo_recording *recording = input->recording;
    size_t counted = 0;
    struct pgo_error *error = recording->is_previewed ? take_previewed(job, input, &counted)
                                                      : make_history(job, recording, &input->history);
    note_gaps(job->gen, recording);
    job->lacks_mappings |= recording->files.len == 0;
    for (size_t i = counted; i < recording->chunk_count; i++)
        PGO_PUSH(job->chunks, (struct chunk){input, i});
    return error;
}

static struct pgo_error *take_input(struct job *job, struct pgo_gen_input *input) {
    if (input->recording)
        return take_recording(job, input);
    const struct pgo_gen_options *options = job->gen->options;
    if (options->no_branches || options->pid)
        return pgo_error_advise(pgo_error_create("%s: %s works only on recordings", input->path,
                                                 options->pid ? "--pid" : "--no-branches"),
                                "give it to the run that makes the counts");
    return input->text.bytes ? take_preaggregated(job->gen, &input->text) : take_ledger(job, input);
}

static struct pgo_error *count_chunk(void *context, size_t index, unsigned worker) {
    const struct job *job = context;
    struct chunk chunk = job->chunks.at[index];
    return pgo_lanes_count_chunk(&job->workers.at[worker], chunk.input->recording, chunk.input->history,
                                 chunk.index);
}

/* Threads on one compressed recording would wait for each other. */
static int inputs_in_turn(const void *left, const void *right) {
    const struct chunk *a = left, *b = right;
    return PGO_COMPARE(a->index, b->index) ?: PGO_COMPARE(a->input, b->input);
}

static struct pgo_error *count_batch(struct job *job) {
    const struct pgo_parallel *parallel = &job->gen->options->parallel;
    PGO_TRY(pgo_parallel_for(parallel, NULL, job->batch.len, open_input, job));
    job->chunks.len = 0;
    PGO_FOREACH (input, job->batch)
        PGO_TRY(take_input(job, input));
    prepare_lanes(job);
    PGO_SORT(job->chunks, inputs_in_turn);
    PGO_TRY(pgo_parallel_for(parallel, "counting branches", job->chunks.len, count_chunk, job));
    PGO_FOREACH (input, job->batch)
        pgo_gen_input_close(input);
    return NULL;
}

static struct pgo_error *count_all(struct job *job) {
    for (uint32_t first = 0; first < job->inputs.len; first += job->batch.len) {
        job->batch.at = job->inputs.at + first;
        job->batch.len = MIN(job->inputs.len - first, INPUTS_PER_WORKER * job->workers.len);
        PGO_TRY(count_batch(job));
    }
    return NULL;
}

/* Whether a later input led to a binary that was missing when the call chains of an earlier one needed it. */
static bool has_late_binary(const struct pgo_gen *gen) {
    bool is_late = false;
    PGO_FOREACH (subject, gen->subjects) {
        if (subject->lost_chains)
            try_to_open(gen, subject);
        is_late |= subject->lost_chains && pgo_subject_wants_contexts(subject, gen->options);
    }
    return is_late;
}

/* Keeps only what is known of the binaries. */
static void forget_counts(const struct job *job) {
    struct pgo_gen *gen = job->gen;
    empty_lanes(job);
    PGO_FOREACH (subject, gen->subjects) {
        pgo_counts_deinit(&subject->counts);
        subject->samples = 0;
        subject->lost_chains = false;
    }
    PGO_FOREACH (note, gen->notes)
        g_free(*note);
    gen->notes.len = 0;
    gen->tally = (struct pgo_gen_tally){0};
    gen->gaps = (struct pgo_gaps){0};
}

/* The outcome */

struct draining {
    const struct job *job;
    uint32_t subject;
    struct pgo_counts *terms; /* one for each worker */
};

static struct pgo_error *drain_lane(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct draining *draining = context;
    pgo_lane_drain(&draining->job->workers.at[index].lanes.at[draining->subject], &draining->terms[index]);
    return NULL;
}

static struct pgo_error *gather_subject(const struct job *job, uint32_t index) {
    struct pgo_subject *subject = &job->gen->subjects.at[index];
    g_autofree struct pgo_counts *terms = g_new0(struct pgo_counts, job->workers.len);
    /* Only contexts are worth threads. */
    struct pgo_parallel parallel = {.threads = 1};
    PGO_FOREACH (worker, job->workers)
        if (worker->lanes.at[index].unwinder)
            parallel = job->gen->options->parallel;
    PGO_TRY(pgo_parallel_for(&parallel, NULL, job->workers.len, drain_lane,
                             &(struct draining){job, index, terms}));
    for (uint32_t i = 0; i < job->workers.len; i++) {
        pgo_accumulate(&subject->samples, job->workers.at[i].lanes.at[index].samples);
        pgo_counts_absorb(&subject->counts, &terms[i]);
    }
    pgo_counts_normalize(&subject->counts);
    return NULL;
}

static bool has_met_process(const struct job *job) {
    PGO_FOREACH (worker, job->workers)
        if (worker->has_met_process)
            return true;
    return false;
}

/* `subject` is NULL if no binary was named. */
static struct pgo_error *explain_no_counts(const struct job *job, const struct pgo_subject *subject) {
    const char *const *paths = job->gen->options->recordings;
    g_assert(*paths);
    const uint64_t *samples = job->gen->tally.samples;
    g_autofree char *source =
        g_strconcat(strcmp(*paths, "-") ? *paths : "standard input", paths[1] ? " and the others" : "", NULL);
    uint64_t usable = pgo_saturating_add(samples[PGO_SAMPLE_USED], samples[PGO_SAMPLE_ELSEWHERE]);
    if (usable && job->gen->options->pid && !has_met_process(job))
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: none is of process %" PRIu32, source,
                             job->gen->options->pid),
            "`perf script -F comm,pid` lists the processes; text has to come from " PGO_SCRIPT_COMMAND);
    if (!usable && samples[PGO_SAMPLE_FILTERED])
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: the branch stacks hold only some kinds of branch",
                             source),
            "record with `perf record -b`, without -j filters or --call-graph lbr");
    if (!usable && samples[PGO_SAMPLE_NO_BRANCHES] && job->lacks_mappings)
        return pgo_error_advise(
            pgo_error_create("%s: not a recording: it has no mapping, no address and no branch stack",
                             source),
            "name a perf.data file, or the output of " PGO_SCRIPT_COMMAND);
    if (!usable && samples[PGO_SAMPLE_NO_BRANCHES])
        return pgo_error_advise(pgo_error_create("%s: no usable sample: none has a branch stack", source),
                                "record with `perf record -b` on a processor with LBR, or else with `pgokit "
                                "record`; text has to come from " PGO_SCRIPT_COMMAND);
    if (!usable)
        return pgo_error_advise(pgo_error_create("%s: no usable sample: there are no samples at all", source),
                                "record a longer run, or sample more often");
    if (subject && !subject->is_mapped)
        return pgo_identify_absence(subject, job->example);
    return pgo_error_advise(
        subject ? pgo_error_create("%s: no usable sample: none of the %" PRIu64 " in %s touches it",
                                   subject->path, usable, source)
                : pgo_error_create("%s: no usable sample: none of the %" PRIu64 " is in a mapped file",
                                   source, usable),
        "%s",
        job->lacks_mappings ? "the text lists no mappings: make it with `perf script --show-mmap-events`"
                            : "record a run that spends time in this binary, or name the one that ran");
}

static struct pgo_error *gather(const struct job *job) {
    struct pgo_gen *gen = job->gen;
    PGO_FOREACH (worker, job->workers)
        for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
            pgo_accumulate(&gen->tally.samples[fate], worker->samples[fate]);
    bool any_counts = false;
    for (uint32_t i = 0; i < gen->subjects.len; i++) {
        PGO_TRY(gather_subject(job, i));
        any_counts |= !pgo_counts_are_empty(&gen->subjects.at[i].counts);
    }
    PGO_FOREACH (subject, gen->subjects) {
        if (!subject->is_named || !pgo_counts_are_empty(&subject->counts))
            continue;
        if (!any_counts || !subject->is_mapped || job->lacks_mappings)
            return explain_no_counts(job, subject);
        PGO_PUSH(gen->notes,
                 g_strdup_printf("%s: left out: it was loaded, but no sample touches it", subject->path));
    }
    return any_counts ? NULL : explain_no_counts(job, NULL);
}

struct pgo_error *pgo_count_inputs(struct pgo_gen *gen) {
    PGO_GUARD(job_deinit)
    struct job job = {.gen = gen,
                      .subject_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    job.workers.len = pgo_parallel_workers(&gen->options->parallel);
    job.workers.at = g_aligned_alloc0(job.workers.len, sizeof(struct pgo_lanes), _Alignof(struct pgo_lanes));
    for (const char *const *path = gen->options->recordings; *path; path++)
        PGO_PUSH(job.inputs, (struct pgo_gen_input){.path = *path});
    PGO_TRY(count_all(&job));
    if (has_late_binary(gen)) {
        forget_counts(&job);
        PGO_TRY(count_all(&job));
    }
    return gather(&job);
}
