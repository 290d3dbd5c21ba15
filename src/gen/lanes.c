#include "gen/lanes.h"

void pgo_lanes_deinit(struct pgo_lanes *lanes) {
    PGO_FOREACH (lane, lanes->lanes) {
        pgo_unwinder_destroy(lane->unwinder);
        pgo_counter_deinit(&lane->traces);
        pgo_counter_deinit(&lane->mispredicts);
        pgo_counter_deinit(&lane->hits);
        pgo_counts_deinit(&lane->rest);
    }
    PGO_FREE(lanes->lanes);
    PGO_FREE(lanes->branches);
    PGO_FREE(lanes->chain);
    *lanes = (struct pgo_lanes){0};
}

void pgo_lanes_prepare(struct pgo_lanes *lanes, pgo_subjects subjects,
                       const struct pgo_gen_options *options) {
    lanes->wants_mispredicts = pgo_gen_family(options) != PGO_FAMILY_SAMPLES;
    lanes->ignores_branches = options->no_branches;
    lanes->only_pid = options->pid;
    while (lanes->lanes.len < subjects.len)
        PGO_PUSH(lanes->lanes, (struct pgo_lane){0});
    for (uint32_t i = 0; i < subjects.len; i++)
        if (pgo_subject_wants_contexts(&subjects.at[i], options))
            lanes->lanes.at[i].unwinds = &subjects.at[i].binary->elf;
}

/* One binary */

/* The inner loop, inlined for each use. Returns whether any branch touches the window. */
static inline __attribute__((always_inline)) bool count_stack(struct pgo_counter *counter,
                                                              struct pgo_window window,
                                                              const struct pgo_sample *sample,
                                                              bool only_mispredicted) {
    pgo_counter_prepare(counter);
    const uint64_t weight = sample->weight;
    bool touched = false;
    uint32_t next_from = PGO_OUTSIDE;
    for (const struct pgo_branch *branch = sample->branches, *end = branch + sample->branch_count;
         branch < end; branch++) {
        __builtin_prefetch((const void *)((uintptr_t)branch + PGO_PREFETCH_BYTES));
        uint32_t from = pgo_offset_in_window(window, branch->from),
                 to = pgo_offset_in_window(window, branch->to);
        if ((from & to) == PGO_OUTSIDE)
            continue;
        if (!only_mispredicted || pgo_branch_is_mispredicted(branch))
            pgo_counter_add(counter, from, to, next_from, weight);
        next_from = from;
        touched = true;
    }
    return touched;
}

static bool has_mispredicts(const struct pgo_sample *sample) {
    struct pgo_branch all = {0};
    for (size_t i = 0; i < sample->branch_count; i++)
        all.flags |= sample->branches[i].flags;
    return pgo_branch_is_mispredicted(&all);
}

/* The window shows all of its owner that the process has. */
static bool count_in_window(struct pgo_lanes *lanes, struct pgo_window window,
                            const struct pgo_sample *sample) {
    struct pgo_lane *lane = &lanes->lanes.at[window.owner];
    bool touched;
    if (lane->unwinds && sample->chain_len && lanes->recording->events.at[sample->event].has_chains) {
        lane->unwinder = lane->unwinder ?: pgo_unwinder_create(lane->unwinds);
        touched = pgo_unwinder_add(lane->unwinder, window, sample);
    } else {
        touched = count_stack(&lane->traces, window, sample, false);
    }
    if (lanes->wants_mispredicts && has_mispredicts(sample))
        count_stack(&lane->mispredicts, window, sample, true);
    return touched;
}

/* Several windows */

static const struct pgo_window *window_at(struct pgo_view view, uint64_t address) {
    const struct pgo_window *last = PGO_FIND_LAST(window, view, window->start <= address);
    return last && address - last->start < last->size ? last : NULL;
}

static uint64_t translate(struct pgo_view view, struct pgo_window whole, uint64_t address) {
    const struct pgo_window *window = window_at(view, address);
    if (window && window->owner == whole.owner)
        return whole.start + pgo_offset_in_window(*window, address);
    return (address & 1ULL << 63) + whole.size;
}

/* For a binary that is mapped in pieces: moves the sample's addresses to where one window shows it all. Each
 * stays in its half of the address space, the kernel's or the user's. */
static void count_translated(struct pgo_lanes *lanes, const struct pgo_window *piece,
                             const struct pgo_sample *sample) {
    struct pgo_view view = lanes->epoch.view;
    struct pgo_window whole = {piece->start & 1ULL << 63, PGO_OFFSET_LIMIT, .owner = piece->owner};
    lanes->branches.len = lanes->chain.len = 0;
    for (const struct pgo_branch *branch = sample->branches; branch < sample->branches + sample->branch_count;
         branch++)
        PGO_PUSH(lanes->branches, (struct pgo_branch){translate(view, whole, branch->from),
                                                      translate(view, whole, branch->to), branch->flags});
    for (size_t i = 0; i < sample->chain_len; i++)
        PGO_PUSH(lanes->chain, (struct pgo_frame_address){translate(view, whole, sample->chain[i].address)});
    struct pgo_sample moved = *sample;
    moved.branches = lanes->branches.at;
    moved.chain = lanes->chain.at;
    count_in_window(lanes, whole, &moved);
}

/* Counts the sample for the binary at `address`, unless that is done. Returns its window, or `last`. */
static const struct pgo_window *count_at(struct pgo_lanes *lanes, const struct pgo_sample *sample,
                                         uint64_t address, const struct pgo_window *last) {
    const struct pgo_window *window = window_at(lanes->epoch.view, address);
    if (!window)
        return last;
    struct pgo_lane *lane = &lanes->lanes.at[window->owner];
    if (lane->last_sample != lanes->serial) {
        lane->last_sample = lanes->serial;
        if (lane->window_count == 1)
            count_in_window(lanes, *window, sample);
        else
            count_translated(lanes, window, sample);
    }
    return window;
}

static bool count_in_view(struct pgo_lanes *lanes, const struct pgo_sample *sample) {
    static const struct pgo_window none = {0};
    const struct pgo_window *last = &none;
    lanes->serial++;
    for (const struct pgo_branch *branch = sample->branches; branch < sample->branches + sample->branch_count;
         branch++) {
        if (branch->to - last->start >= last->size)
            last = count_at(lanes, sample, branch->to, last);
        if (branch->from - last->start >= last->size)
            last = count_at(lanes, sample, branch->from, last);
    }
    return last != &none;
}

/* Samples */

static void seek(struct pgo_lanes *lanes, const struct pgo_sample *sample) {
    const struct pgo_window *old = lanes->epoch.view.at;
    lanes->latest_time = MAX(lanes->latest_time, sample->time);
    pgo_history_seek(lanes->history, sample, &lanes->epoch);
    if (lanes->epoch.view.at == old)
        return;
    PGO_FOREACH (window, lanes->epoch.view)
        lanes->lanes.at[window->owner].window_count = 0;
    PGO_FOREACH (window, lanes->epoch.view)
        lanes->lanes.at[window->owner].window_count++;
}

static enum pgo_sample_fate count_plain(struct pgo_lanes *lanes, const struct pgo_sample *sample) {
    const struct pgo_window *window = window_at(lanes->epoch.view, sample->ip);
    if (!window)
        return PGO_SAMPLE_ELSEWHERE;
    struct pgo_lane *lane = &lanes->lanes.at[window->owner];
    pgo_counts_name_event(&lane->rest, lanes->recording->events.at[sample->event].name);
    pgo_counter_prepare(&lane->hits);
    pgo_counter_add(&lane->hits, pgo_offset_in_window(*window, sample->ip), 0, 0, sample->weight);
    lane->samples += sample->weight;
    return PGO_SAMPLE_USED;
}

static enum pgo_sample_fate count_branches(struct pgo_lanes *lanes, const struct pgo_sample *sample) {
    struct pgo_view view = lanes->epoch.view;
    if (!(view.len == 1 ? count_in_window(lanes, *view.at, sample) : count_in_view(lanes, sample)))
        return PGO_SAMPLE_ELSEWHERE;
    const struct pgo_window *window = window_at(view, sample->branches->to);
    if (window)
        lanes->lanes.at[window->owner].samples += sample->weight;
    return PGO_SAMPLE_USED;
}

static enum pgo_sample_fate count(struct pgo_lanes *lanes, const struct pgo_sample *sample) {
    if (lanes->only_pid && sample->pid != lanes->only_pid)
        return PGO_SAMPLE_ELSEWHERE;
    lanes->has_met_process = true;
    bool has_branches = sample->branch_count && !lanes->ignores_branches;
    if (has_branches && sample->is_filtered)
        return PGO_SAMPLE_FILTERED;
    if (!has_branches && (!sample->ip || sample->is_secondary))
        return PGO_SAMPLE_NO_BRANCHES;
    seek(lanes, sample);
    return has_branches ? count_branches(lanes, sample) : count_plain(lanes, sample);
}

static void visit(void *context, const struct pgo_sample *sample) {
    struct pgo_lanes *lanes = context;
    lanes->samples[count(lanes, sample)] += sample->weight;
}

static void turn_to(struct pgo_lanes *lanes, const struct pgo_recording *recording,
                    const struct pgo_history *history) {
    lanes->recording = recording;
    lanes->history = history;
    lanes->epoch = (struct pgo_epoch){0};
}

struct pgo_error *pgo_lanes_count_chunk(struct pgo_lanes *lanes, const struct pgo_recording *recording,
                                        const struct pgo_history *history, size_t chunk) {
    turn_to(lanes, recording, history);
    return pgo_recording_read_chunk(recording, chunk, visit, lanes);
}

void pgo_lanes_count_ahead(struct pgo_lanes *lanes, struct pgo_recording *recording,
                           const struct pgo_history *history, size_t until) {
    turn_to(lanes, recording, history);
    pgo_recording_read_ahead(recording, until, visit, lanes);
}

void pgo_lane_drain(struct pgo_lane *lane, struct pgo_counts *counts) {
    struct pgo_counts term = {.traces = pgo_counter_finish(&lane->traces)};
    if (lane->unwinder)
        pgo_unwinder_drain(lane->unwinder, &term);
    PGO_LOCAL(pgo_traces, mispredicts);
    mispredicts = pgo_counter_finish(&lane->mispredicts);
    PGO_FOREACH (trace, mispredicts)
        PGO_PUSH(term.traces, (struct pgo_trace){trace->from, trace->to, trace->next_from, 0, trace->count});
    PGO_LOCAL(pgo_traces, hits);
    hits = pgo_counter_finish(&lane->hits);
    PGO_FOREACH (hit, hits)
        PGO_PUSH(term.hits, (struct pgo_hit){hit->from, hit->count});
    pgo_counts_name_event(&term, lane->rest.event);
    pgo_counts_absorb(counts, &term);
}
