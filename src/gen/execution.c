#include "gen/execution.h"

#include "gen/estimate.h"
#include "gen/machine.h"

enum { RULER_SIZE = 32 };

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

static void make_room(struct pgo_execution *execution) {
    const struct pgo_listing *listings = execution->code->listings;
    uint32_t count = execution->code->binary->extents.len;
    size_t *firsts = execution->firsts = g_new0(size_t, count + 1);
    size_t *first_rulers = execution->first_rulers = g_new0(size_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t len = listings[i].instructions.len;
        firsts[i + 1] = firsts[i] + len;
        first_rulers[i + 1] =
            first_rulers[i] + (len ? listings[i].instructions.at[len - 1].offset / RULER_SIZE + 1 : 0);
    }
    execution->runs = g_new(uint32_t, firsts[count] + 1);
    execution->counts = g_new0(uint64_t, firsts[count] + 1);
    execution->rulers = g_new0(struct pgo_ruler, first_rulers[count] + 1);
}

/* An indirect jump does not end a run, since its target may be the next instruction. */
static void number_instructions(struct pgo_execution *execution) {
    uint32_t *next = execution->runs, run = 0;
    uint64_t end = 0;
    for (uint32_t i = 0; i < execution->code->binary->extents.len; i++) {
        const struct pgo_listing *listing = &execution->code->listings[i];
        if (listing->instructions.len == 0)
            continue;
        run += listing->extent->start != end;
        end = listing->extent->end;
        struct pgo_ruler *rulers = &execution->rulers[execution->first_rulers[i]];
        PGO_FOREACH (instruction, listing->instructions) {
            *next++ = run;
            run += instruction->flow == PGO_FLOW_JUMP || instruction->flow == PGO_FLOW_CALL ||
                   instruction->flow == PGO_FLOW_RETURN;
            struct pgo_ruler *ruler = &rulers[instruction->offset / RULER_SIZE];
            *ruler = (struct pgo_ruler){ruler->starts | 1U << instruction->offset % RULER_SIZE,
                                        instruction - listing->instructions.at};
        }
    }
}

struct pgo_error *pgo_execution_init_blank(struct pgo_execution *execution, const struct pgo_binary *binary,
                                           bool *marks, enum pgo_detail detail,
                                           const struct pgo_parallel *parallel) {
    *execution = (struct pgo_execution){.has_run = g_new0(bool, binary->extents.len)};
    mark_whole_functions(binary, marks);
    PGO_TRY(pgo_code_read(binary, marks, detail, parallel, &execution->code));
    make_room(execution);
    number_instructions(execution);
    return NULL;
}

struct pgo_spot pgo_execution_find(const struct pgo_execution *execution, struct pgo_place place) {
    if (!place.extent)
        return (struct pgo_spot){0};
    const size_t *firsts = &execution->first_rulers[place.extent - execution->code->binary->extents.at];
    uint64_t offset = place.vaddr - place.extent->start;
    if (offset / RULER_SIZE >= firsts[1] - firsts[0])
        return (struct pgo_spot){0};
    struct pgo_ruler ruler = execution->rulers[firsts[0] + offset / RULER_SIZE];
    uint32_t bit = 1U << offset % RULER_SIZE;
    if (!(ruler.starts & bit))
        return (struct pgo_spot){0};
    return (struct pgo_spot){pgo_code_listing(execution->code, place.extent),
                             ruler.last + 1 - __builtin_popcount(ruler.starts & -bit)};
}

enum pgo_range_fate pgo_execution_find_range(const struct pgo_execution *execution, struct pgo_place first,
                                             struct pgo_place last, struct pgo_spot ends[2]) {
    if (!first.extent && !last.extent)
        return PGO_RANGE_NO_DEBUG_INFO;
    ends[0] = pgo_execution_find(execution, first);
    ends[1] = pgo_execution_find(execution, last);
    bool is_possible = ends[0].listing && ends[1].listing && first.vaddr <= last.vaddr &&
                       execution->runs[pgo_execution_number(execution, ends[0])] ==
                           execution->runs[pgo_execution_number(execution, ends[1])];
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

/* Notes only where the count rises and falls; the sums come later. They are wide, so that they can saturate.
 */
static enum pgo_range_fate add_range(struct pgo_execution *execution, const struct resolved_trace *trace,
                                     __int128 *changes) {
    struct pgo_spot ends[2];
    enum pgo_range_fate fate = pgo_execution_find_range(execution, trace->to, trace->next_from, ends);
    if (fate == PGO_RANGE_USED) {
        changes[pgo_execution_number(execution, ends[0])] += trace->count;
        changes[pgo_execution_number(execution, ends[1]) + 1] -= trace->count;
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

    size_t instruction_count = execution->firsts[binary->extents.len];
    g_autofree __int128 *changes = g_new0(__int128, instruction_count + 1);
    PGO_FOREACH (trace, resolved) {
        if (trace->next_from.vaddr)
            pgo_accumulate(&tally->ranges[add_range(execution, trace, changes)], trace->count);
        if (trace->has_branch && trace->to.extent && trace->to.vaddr == trace->to.extent->start) {
            struct pgo_spot from = pgo_execution_find(execution, trace->from);
            PGO_PUSH(execution->calls,
                     (struct pgo_call){from.listing, from.index,
                                       pgo_code_listing(execution->code, trace->to.extent), trace->count});
        }
    }
    __int128 count = 0;
    for (size_t i = 0; i < instruction_count; i++) {
        count += changes[i];
        execution->counts[i] = MIN(count, UINT64_MAX);
    }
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
    g_free(execution->runs);
    g_free(execution->rulers);
    g_free(execution->first_rulers);
    g_free(execution->counts);
    g_free(execution->has_run);
    PGO_FREE(execution->calls);
}
