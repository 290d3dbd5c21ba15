#include "binary/code.h"

#include "base/sort.h"
#include "binary/dwarf/line_header.h"
#include "binary/dwarf/line_program.h"
#include "binary/inlines.h"
#include "binary/probes.h"

struct __attribute__((aligned(64))) worker {
    struct pgo_arena arena;
    PGO_VECTOR(struct pgo_instruction) scratch;
    struct pgo_inline_reader inlines;
};

struct job {
    struct pgo_code *code;
    PGO_VECTOR(struct pgo_listing *) listings; /* the chosen ones, by entry and address */
    PGO_VECTOR(struct pgo_function_parts) functions;
    PGO_VECTOR(uint32_t) units; /* those that describe any of them */
    struct worker *workers;
    pgo_probe_scopes probe_scopes;
};

static bool wants_lines(const struct pgo_code *code) {
    return !code->binary->has_probes || code->detail >= PGO_DETAIL_LINES;
}

/* Instructions */

static const struct pgo_ruler *make_rulers(const struct pgo_listing *listing, struct pgo_arena *arena) {
    const size_t count = (listing->extent->end - listing->extent->start) / PGO_RULER_SIZE + 1;
    struct pgo_ruler *rulers = PGO_ARENA_ZEROS(arena, struct pgo_ruler, count);
    PGO_FOREACH (instruction, listing->instructions)
        rulers[instruction->offset / PGO_RULER_SIZE].starts |= 1U << instruction->offset % PGO_RULER_SIZE;
    for (size_t i = 1; i < count; i++)
        rulers[i].before = rulers[i - 1].before + __builtin_popcount(rulers[i - 1].starts);
    return rulers;
}

/* A linear sweep that starts afresh at each symbol, and steps over bytes that are not instructions. */
static void disassemble(const struct pgo_elf *elf, struct pgo_listing *listing, struct worker *worker) {
    const struct pgo_extent *extent = listing->extent;
    uint32_t symbol = pgo_elf_first_symbol(elf, extent->start), stretch = 0;
    worker->scratch.len = 0;
    for (uint64_t vaddr = extent->start; vaddr < extent->end;) {
        struct pgo_decoded decoded = pgo_elf_decode(elf, vaddr);
        if (decoded.flow != PGO_FLOW_INVALID)
            PGO_PUSH(worker->scratch, (struct pgo_instruction){.offset = vaddr - extent->start,
                                                               .size = decoded.size,
                                                               .flow = decoded.flow,
                                                               .is_direct = decoded.is_direct,
                                                               .displacement = decoded.displacement,
                                                               .stretch = stretch});
        stretch += pgo_ends_stretch(decoded.flow);
        while (symbol < elf->symbols.len && elf->symbols.at[symbol].vaddr <= vaddr)
            symbol++;
        vaddr =
            MIN(vaddr + decoded.size, symbol < elf->symbols.len ? elf->symbols.at[symbol].vaddr : UINT64_MAX);
    }
    listing->instructions.len = listing->instructions.capacity = worker->scratch.len;
    listing->instructions.at =
        pgo_arena_copy(&worker->arena, worker->scratch.at, worker->scratch.len * sizeof *worker->scratch.at);
    listing->rulers = make_rulers(listing, &worker->arena);
}

static struct pgo_error *disassemble_function(void *context, size_t index, unsigned worker) {
    const struct job *job = context;
    PGO_FOREACH (part, job->functions.at[index])
        disassemble(&job->code->binary->elf, *part, &job->workers[worker]);
    return NULL;
}

/* Lines */

struct line_writer {
    const struct pgo_code *code;
    uint32_t unit;
    uint64_t sequence_start;
    bool sequence_is_live;
    uint64_t covered_to; /* the end of the last span */
    uint32_t extent;     /* the first that does not end before the last span */
    uint32_t next;       /* its first instruction after that span */
};

static void write_span(void *context, const struct pgo_line_span *span) {
    struct line_writer *writer = context;
    const struct pgo_binary *binary = writer->code->binary;
    if (span->sequence_start != writer->sequence_start || span->start != writer->covered_to) {
        writer->sequence_start = span->sequence_start;
        writer->sequence_is_live = pgo_elf_code_at(&binary->elf, span->sequence_start);
        writer->extent = PGO_PARTITION_POINT(extent, binary->extents, extent->end <= span->start);
        if (writer->extent < binary->extents.len)
            writer->next = pgo_listing_seek(&writer->code->listings[writer->extent], span->start);
    }
    writer->covered_to = span->end;
    for (; writer->sequence_is_live && writer->extent < binary->extents.len;
         writer->extent++, writer->next = 0) {
        const struct pgo_listing *listing = &writer->code->listings[writer->extent];
        const struct pgo_extent *extent = listing->extent;
        for (; extent->die.unit == writer->unit && writer->next < listing->instructions.len; writer->next++) {
            struct pgo_instruction *instruction = &listing->instructions.at[writer->next];
            if (extent->start + instruction->offset >= span->end)
                return;
            /* A function that the linker folded into this one still has a sequence here, later in the table.
             */
            if (!instruction->has_line) {
                instruction->has_line = true;
                instruction->file = span->file;
                instruction->line = span->line;
                instruction->column = span->column;
                instruction->discriminator = span->discriminator;
            }
        }
        if (extent->end > span->end)
            return;
    }
}

static struct pgo_error *read_lines(const struct job *job, uint32_t unit) {
    struct line_writer writer = {.code = job->code, .unit = unit};
    struct pgo_cursor table = pgo_line_table_of(pgo_dwarf_unit(job->code->binary->dwarf, writer.unit));
    if (pgo_cursor_remaining(&table) == 0)
        return pgo_error_advise(
            pgo_error_create("%s: the sampled code has no line table", job->code->binary->elf.file.path),
            "build with -g, and keep .debug_line when stripping");
    return pgo_line_program_run(table, write_span, &writer);
}

/* The whole */

static uint64_t size_of(struct pgo_function_parts parts) {
    uint64_t size = 0;
    PGO_FOREACH (part, parts)
        size += (*part)->extent->end - (*part)->extent->start;
    return size;
}

static bool is_same_entry(struct pgo_die_ref a, struct pgo_die_ref b) {
    return a.unit != PGO_NO_UNIT && a.unit == b.unit && a.offset == b.offset;
}

static void plan(struct job *job, const bool *is_chosen) {
    const struct pgo_binary *binary = job->code->binary;
    for (uint32_t i = 0; i < binary->extents.len; i++) {
        job->code->listings[i].extent = &binary->extents.at[i];
        if (is_chosen[i])
            PGO_PUSH(job->listings, &job->code->listings[i]);
    }
    PGO_SORT_BY_KEY(listing, job->listings, (*listing)->extent->die.offset);
    PGO_SORT_BY_KEY(listing, job->listings, (*listing)->extent->die.unit);
    struct pgo_die_ref last = {.unit = PGO_NO_UNIT};
    PGO_FOREACH (listing, job->listings) {
        const struct pgo_die_ref entry = (*listing)->extent->die;
        if (!is_same_entry(entry, last))
            PGO_PUSH(job->functions, (struct pgo_function_parts){listing, 0});
        job->functions.at[job->functions.len - 1].len++;
        if (entry.unit != last.unit && entry.unit != PGO_NO_UNIT)
            PGO_PUSH(job->units, entry.unit);
        last = entry;
    }
    /* The largest first, so that no thread is left alone with a giant at the end. */
    PGO_SORT_BY_KEY(function, job->functions, ~size_of(*function));
}

/* Probes, lines and scopes are fields of their own, so they are read side by side: the longest tasks first.
 */
static struct pgo_error *describe(void *context, size_t index, unsigned worker_number) {
    struct job *job = context;
    struct worker *worker = &job->workers[worker_number];
    if (job->code->binary->has_probes && index-- == 0)
        return pgo_probes_read(job->code, &worker->arena, &job->probe_scopes);
    if (index < job->units.len)
        return read_lines(job, job->units.at[index]);
    const struct pgo_function_parts parts = job->functions.at[index - job->units.len];
    if (parts.at[0]->extent->die.unit == PGO_NO_UNIT)
        return NULL;
    return pgo_inlines_read(&worker->inlines, job->code, &worker->arena, parts);
}

static struct pgo_error *run(struct job *job, const struct pgo_parallel *parallel) {
    PGO_TRY(pgo_parallel_for(parallel, "disassembling", job->functions.len, disassemble_function, job));
    const size_t tasks = job->code->binary->has_probes +
                         (wants_lines(job->code) ? (size_t)job->units.len + job->functions.len : 0);
    PGO_TRY(pgo_parallel_for(parallel, "reading functions", tasks, describe, job));
    PGO_FOREACH (made, job->probe_scopes)
        made->scope->id = made->listing->scope_count++;
    return NULL;
}

struct pgo_error *pgo_code_read(const struct pgo_binary *binary, const bool *is_chosen,
                                enum pgo_detail detail, const struct pgo_parallel *parallel,
                                struct pgo_code **ret) {
    PGO_OWNED(pgo_code) *code = g_new0(struct pgo_code, 1);
    code->binary = binary;
    code->detail = detail;
    code->listings = g_new0(struct pgo_listing, binary->extents.len);
    unsigned worker_count = pgo_parallel_workers(parallel);
    struct job job = {.code = code,
                      .workers =
                          g_aligned_alloc0(worker_count, sizeof(struct worker), _Alignof(struct worker))};
    plan(&job, is_chosen);
    struct pgo_error *error = run(&job, parallel);

    for (struct worker *worker = job.workers; worker < job.workers + worker_count; worker++) {
        pgo_arena_adopt(&code->arena, &worker->arena);
        PGO_FREE(worker->scratch);
        pgo_inline_reader_deinit(&worker->inlines);
    }
    g_aligned_free(job.workers);
    PGO_FREE(job.probe_scopes);
    PGO_FREE(job.listings);
    PGO_FREE(job.functions);
    PGO_FREE(job.units);
    if (!error)
        *ret = g_steal_pointer(&code);
    return error;
}

void pgo_code_destroy(struct pgo_code *code) {
    if (!code)
        return;
    g_free(code->listings);
    pgo_arena_deinit(&code->arena);
    g_free(code);
}
