#include "gen/execution.h"

#include "gen/estimate.h"
#include "gen/machine.h"

struct pgo_place pgo_place_at(const struct pgo_binary *binary, uint32_t offset,
                              const struct pgo_extent *nearby) {
    uint64_t vaddr = pgo_machine_vaddr(&binary->elf, offset);
    if (!vaddr)
        return (struct pgo_place){0};
    if (nearby && nearby->start <= vaddr && vaddr < nearby->end)
        return (struct pgo_place){vaddr, nearby};
    const struct pgo_extent *extent = pgo_binary_extent_at(binary, vaddr);
    return (struct pgo_place){extent || pgo_elf_code_at(&binary->elf, vaddr) ? vaddr : 0, extent};
}

/* Marks every extent of each function that has a marked one. */
static void mark_whole_functions(const struct pgo_binary *binary, bool *marks) {
    g_autofree bool *by_name = g_new0(bool, pgo_names_count(binary->names));
    for (uint32_t i = 0; i < binary->extents.len; i++)
        by_name[binary->extents.at[i].function->id] |= marks[i];
    for (uint32_t i = 0; i < binary->extents.len; i++)
        marks[i] = by_name[binary->extents.at[i].function->id];
    PGO_FOREACH (alias, binary->aliases)
        if (by_name[alias->function->id])
            pgo_place_mark(binary, (struct pgo_place){.extent = pgo_binary_extent_at(binary, alias->start)},
                           marks);
}

static void number_instructions(struct pgo_execution *execution) {
    const uint32_t count = execution->code->binary->extents.len;
    size_t *firsts = execution->firsts = g_new0(size_t, count + 1);
    execution->first_stretches = g_new0(uint32_t, count);
    uint32_t stretch = 0;
    uint64_t end = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct pgo_listing *listing = &execution->code->listings[i];
        firsts[i + 1] = firsts[i] + listing->instructions.len;
        if (listing->instructions.len == 0)
            continue;
        const struct pgo_instruction *last = &listing->instructions.at[listing->instructions.len - 1];
        execution->first_stretches[i] = stretch + (listing->extent->start != end);
        stretch = execution->first_stretches[i] + last->stretch + pgo_ends_stretch(last->flow);
        end = listing->extent->end;
    }
    execution->counts = g_new0(uint64_t, firsts[count] + 1);
}

struct pgo_error *pgo_execution_init_blank(struct pgo_execution *execution, const struct pgo_binary *binary,
                                           bool *marks, enum pgo_detail detail,
                                           const struct pgo_parallel *parallel) {
    *execution = (struct pgo_execution){.has_run = g_new0(bool, binary->extents.len)};
    mark_whole_functions(binary, marks);
    PGO_TRY(pgo_code_read(binary, marks, detail, parallel, &execution->code));
    number_instructions(execution);
    return NULL;
}

struct pgo_spot pgo_execution_find(const struct pgo_execution *execution, struct pgo_place place) {
    struct pgo_spot spot = {.listing = place.extent ? pgo_code_listing(execution->code, place.extent) : NULL};
    return spot.listing && pgo_listing_find(spot.listing, place.vaddr, &spot.index) ? spot
                                                                                    : (struct pgo_spot){0};
}

static uint32_t stretch_of(const struct pgo_execution *execution, struct pgo_spot spot) {
    return execution->first_stretches[spot.listing - execution->code->listings] +
           spot.listing->instructions.at[spot.index].stretch;
}

enum pgo_range_fate pgo_execution_find_range(const struct pgo_execution *execution, struct pgo_place first,
                                             struct pgo_place last, struct pgo_spot ends[2]) {
    if (!first.extent && !last.extent)
        return PGO_RANGE_NO_DEBUG_INFO;
    ends[0] = pgo_execution_find(execution, first);
    ends[1] = pgo_execution_find(execution, last);
    bool is_possible = ends[0].listing && ends[1].listing && first.vaddr <= last.vaddr &&
                       stretch_of(execution, ends[0]) == stretch_of(execution, ends[1]);
    return is_possible ? PGO_RANGE_USED : PGO_RANGE_IMPOSSIBLE;
}

/* Traces */

struct resolved_trace {
    struct pgo_place from, to, next_from;
    uint64_t count;
    bool has_branch;
};

static struct resolved_trace resolve_trace(const struct pgo_binary *binary, const struct pgo_trace *trace,
                                           const struct pgo_extent *nearby) {
    struct resolved_trace resolved = {.to = pgo_place_at(binary, trace->to, nearby),
                                      .count = trace->count,
                                      .has_branch = pgo_trace_has_branch(trace)};
    if (resolved.to.vaddr) {
        resolved.from = pgo_place_at(binary, trace->from, resolved.to.extent);
        resolved.next_from = pgo_place_at(binary, trace->next_from, resolved.to.extent);
    }
    return resolved;
}

/* A range notes only where the count rises and falls; the sums come later. The halves of counts are summed
 * apart, so that neither wraps around and the whole can saturate. */
struct changes {
    uint64_t *low, *high; /* for each instruction and the end; the second is NULL while it would be all 0 */
    size_t instruction_count;
};

static void note_changes(struct changes *changes, size_t first, size_t last, uint64_t count) {
    changes->low[first] += (uint32_t)count;
    changes->low[last + 1] -= (uint32_t)count;
    if (count <= UINT32_MAX)
        return;
    changes->high = changes->high ?: g_new0(uint64_t, changes->instruction_count + 1);
    changes->high[first] += count >> 32;
    changes->high[last + 1] -= count >> 32;
}

/* Leaves the counts in `low`. */
static void sum_changes(struct changes *changes) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i <= changes->instruction_count; i++) {
        low += changes->low[i];
        high += changes->high ? changes->high[i] : 0;
        changes->low[i] = pgo_saturating_add(low, pgo_saturating_multiply(high, 1ULL << 32));
    }
    g_free(changes->high);
}

static enum pgo_range_fate add_range(struct pgo_execution *execution, const struct resolved_trace *trace,
                                     struct changes *changes) {
    struct pgo_spot ends[2];
    enum pgo_range_fate fate = pgo_execution_find_range(execution, trace->to, trace->next_from, ends);
    if (fate == PGO_RANGE_USED) {
        note_changes(changes, pgo_execution_number(execution, ends[0]),
                     pgo_execution_number(execution, ends[1]), trace->count);
        pgo_place_mark(execution->code->binary, trace->to, execution->has_run);
    }
    return fate;
}

static struct pgo_error *count_traces(struct pgo_execution *execution, const struct pgo_binary *binary,
                                      pgo_traces traces, enum pgo_detail detail,
                                      const struct pgo_parallel *parallel, struct pgo_gen_tally *tally) {
    PGO_LOCAL_VECTOR(struct resolved_trace, resolved);
    PGO_RESERVE(resolved, traces.len);
    g_autofree bool *is_touched = g_new0(bool, binary->extents.len);
    PGO_FOREACH (trace, traces)
        PGO_PUSH(resolved, resolve_trace(binary, trace,
                                         resolved.len ? resolved.at[resolved.len - 1].from.extent : NULL));
    PGO_FOREACH (trace, resolved) {
        pgo_place_mark(binary, trace->from, is_touched);
        pgo_place_mark(binary, trace->to, is_touched);
        pgo_place_mark(binary, trace->next_from, is_touched);
    }
    PGO_TRY(pgo_execution_init_blank(execution, binary, is_touched, detail, parallel));

    struct changes changes = {execution->counts, .instruction_count = execution->firsts[binary->extents.len]};
    PGO_FOREACH (trace, resolved) {
        if (trace->next_from.vaddr)
            pgo_accumulate(&tally->ranges[add_range(execution, trace, &changes)], trace->count);
        if (trace->has_branch && trace->to.extent && trace->to.vaddr == trace->to.extent->start) {
            struct pgo_spot from = pgo_execution_find(execution, trace->from);
            PGO_PUSH(execution->calls,
                     (struct pgo_call){from.listing, from.index,
                                       pgo_code_listing(execution->code, trace->to.extent), trace->count});
        }
    }
    sum_changes(&changes);
    return NULL;
}

/* Hits */

static struct pgo_error *count_hits(struct pgo_execution *execution, const struct pgo_binary *binary,
                                    const struct pgo_counts *counts, enum pgo_detail detail,
                                    const struct pgo_parallel *parallel, struct pgo_gen_tally *tally) {
    g_autofree bool *is_touched = g_new0(bool, binary->extents.len);
    PGO_FOREACH (hit, counts->hits)
        pgo_place_mark(binary, pgo_place_at(binary, hit->offset, NULL), is_touched);
    PGO_TRY(pgo_execution_init_blank(execution, binary, is_touched, detail, parallel));
    PGO_FOREACH (hit, counts->hits) {
        struct pgo_place place = pgo_place_at(binary, hit->offset, NULL);
        struct pgo_spot ends[2];
        enum pgo_range_fate fate = pgo_execution_find_range(execution, place, place, ends);
        pgo_accumulate(&tally->ranges[fate], hit->count);
        if (fate == PGO_RANGE_USED) {
            execution->counts[pgo_execution_number(execution, ends[0])] = hit->count;
            pgo_place_mark(binary, place, execution->has_run);
        }
    }
    return pgo_estimate_execution(execution, parallel);
}

struct pgo_error *pgo_execution_init(struct pgo_execution *execution, const struct pgo_binary *binary,
                                     const struct pgo_counts *counts, enum pgo_detail detail,
                                     const struct pgo_parallel *parallel, struct pgo_gen_tally *tally) {
    PGO_TRY(counts->traces.len ? count_traces(execution, binary, counts->traces, detail, parallel, tally)
                               : count_hits(execution, binary, counts, detail, parallel, tally));
    mark_whole_functions(binary, execution->has_run);
    return NULL;
}

void pgo_execution_deinit(struct pgo_execution *execution) {
    pgo_code_destroy(execution->code);
    g_free(execution->firsts);
    g_free(execution->first_stretches);
    g_free(execution->counts);
    g_free(execution->has_run);
    PGO_FREE(execution->calls);
}
