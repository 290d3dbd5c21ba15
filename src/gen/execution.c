#include "gen/execution.h"

/* An offset of the counts, resolved. */
struct place {
    uint64_t vaddr; /* 0 outside the binary's own code */
    const struct pgo_extent *extent;
};

struct path {
    struct place from, to, next_from;
    uint64_t count;
    bool has_branch;
};

static struct place resolve(const struct pgo_binary *binary, uint32_t file_offset, struct place nearby) {
    const struct pgo_region *segment =
        file_offset >= PGO_OFFSET_LIMIT ? NULL : pgo_elf_segment_at_offset(&binary->elf, file_offset);
    if (!segment)
        return (struct place){0};
    uint64_t vaddr = segment->vaddr + (file_offset - segment->file_offset);
    if (nearby.extent && nearby.extent->start <= vaddr && vaddr < nearby.extent->end)
        return (struct place){vaddr, nearby.extent};
    const struct pgo_extent *extent = pgo_binary_extent_at(binary, vaddr);
    return (struct place){extent || pgo_elf_code_at(&binary->elf, vaddr) ? vaddr : 0, extent};
}

static struct path resolve_trace(const struct pgo_binary *binary, const struct pgo_trace *trace) {
    struct path path = {.to = resolve(binary, trace->to, (struct place){0}),
                        .count = trace->count,
                        .has_branch = pgo_trace_has_branch(trace)};
    if (path.to.vaddr) {
        path.from = resolve(binary, trace->from, path.to);
        path.next_from = resolve(binary, trace->next_from, path.to);
    }
    return path;
}

static void mark(const struct pgo_binary *binary, bool *marks, const struct pgo_extent *extent) {
    if (extent)
        marks[extent - binary->extents.at] = true;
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
            mark(binary, marks, pgo_binary_extent_at(binary, alias->start));
}

/* Numbers the instructions through, and returns the number of each one's run: a stretch of code that control
 * can fall through. An indirect jump does not end one, since its target may be the next instruction. */
static uint32_t *number_instructions(struct pgo_execution *execution) {
    const struct pgo_listing *listings = execution->code->listings;
    uint32_t listing_count = execution->code->binary->extents.len;
    size_t *firsts = execution->firsts = g_new0(size_t, listing_count + 1);
    for (uint32_t i = 0; i < listing_count; i++)
        firsts[i + 1] = firsts[i] + listings[i].instructions.len;

    uint32_t *runs = g_new(uint32_t, firsts[listing_count] + 1), *next = runs, run = 0;
    uint64_t end = 0;
    for (const struct pgo_listing *listing = listings; listing < listings + listing_count; listing++) {
        if (listing->instructions.len == 0)
            continue;
        run += listing->extent->start != end;
        end = listing->extent->end;
        PGO_FOREACH (instruction, listing->instructions) {
            *next++ = run;
            run += instruction->flow == PGO_FLOW_JUMP || instruction->flow == PGO_FLOW_CALL ||
                   instruction->flow == PGO_FLOW_RETURN;
        }
    }
    return runs;
}

static bool find_instruction(const struct pgo_execution *execution, struct place place, size_t *ret) {
    uint32_t index;
    if (!place.extent ||
        !pgo_listing_find(pgo_code_listing(execution->code, place.extent), place.vaddr, &index))
        return false;
    *ret = execution->firsts[place.extent - execution->code->binary->extents.at] + index;
    return true;
}

/* Notes only where the count rises and falls; the sums come later. */
static enum pgo_range_fate add_range(struct pgo_execution *execution, const uint32_t *runs,
                                     const struct path *path) {
    if (!path->to.extent && !path->next_from.extent)
        return PGO_RANGE_NO_DEBUG_INFO;
    size_t first, last;
    if (!find_instruction(execution, path->to, &first) ||
        !find_instruction(execution, path->next_from, &last) || first > last || runs[first] != runs[last])
        return PGO_RANGE_IMPOSSIBLE;
    execution->counts[first] += path->count;
    execution->counts[last + 1] -= path->count;
    mark(execution->code->binary, execution->has_run, path->to.extent);
    return PGO_RANGE_USED;
}

static void add_call(struct pgo_execution *execution, const struct path *path) {
    struct pgo_call call = {.callee = pgo_code_listing(execution->code, path->to.extent),
                            .count = path->count};
    const struct pgo_listing *caller =
        path->from.extent ? pgo_code_listing(execution->code, path->from.extent) : NULL;
    if (caller && pgo_listing_find(caller, path->from.vaddr, &call.instruction))
        call.caller = caller;
    PGO_PUSH(execution->calls, call);
}

struct pgo_error *pgo_execution_init(struct pgo_execution *execution, const struct pgo_binary *binary,
                                     const struct pgo_counts *counts, const struct pgo_parallel *parallel,
                                     struct pgo_gen_tally *tally) {
    *execution = (struct pgo_execution){.has_run = g_new0(bool, binary->extents.len)};
    PGO_LOCAL_VECTOR(struct path, paths);
    PGO_RESERVE(paths, counts->traces.len);
    g_autofree bool *is_touched = g_new0(bool, binary->extents.len);
    PGO_FOREACH (trace, counts->traces) {
        struct path path = resolve_trace(binary, trace);
        mark(binary, is_touched, path.from.extent);
        mark(binary, is_touched, path.to.extent);
        mark(binary, is_touched, path.next_from.extent);
        PGO_PUSH(paths, path);
    }
    mark_whole_functions(binary, is_touched);
    PGO_TRY(pgo_code_read(binary, is_touched, PGO_DETAIL_KEYS, parallel, &execution->code));

    g_autofree uint32_t *runs = number_instructions(execution);
    size_t instruction_count = execution->firsts[binary->extents.len];
    execution->counts = g_new0(uint64_t, instruction_count + 1);
    PGO_FOREACH (path, paths) {
        if (path->next_from.vaddr)
            tally->ranges[add_range(execution, runs, path)] += path->count;
        if (path->has_branch && path->to.extent && path->to.vaddr == path->to.extent->start)
            add_call(execution, path);
    }
    for (size_t i = 1; i < instruction_count; i++)
        execution->counts[i] += execution->counts[i - 1];
    mark_whole_functions(binary, execution->has_run);
    return NULL;
}

void pgo_execution_deinit(struct pgo_execution *execution) {
    pgo_code_destroy(execution->code);
    g_free(execution->firsts);
    g_free(execution->counts);
    g_free(execution->has_run);
    PGO_FREE(execution->calls);
}
