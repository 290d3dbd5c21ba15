#include "perf/data_parts.h"

#include <inttypes.h>

enum { SKIM_RECORDS_AHEAD = 16, SKIM_BYTES_AHEAD = 4096, CACHE_LINE = 64 };

void pgo_perf_part_deinit(struct pgo_perf_part *part) {
    pgo_unpacker_destroy(part->unpacker);
    pgo_file_deinit(&part->sibling);
}

/* Chunks */

struct pgo_error *pgo_perf_chunk_open(struct pgo_perf_chunk chunk, struct pgo_perf_open_chunk *ret) {
    const struct pgo_perf_part *part = chunk.part;
    ret->chunk = chunk;
    if (chunk.end) {
        ret->run = (struct pgo_perf_run){pgo_cursor_over(&part->origin, chunk.end), part->rest.time_base};
        pgo_cursor_take(&ret->run.records, chunk.start);
        ret->file_position = chunk.end;
        return NULL;
    }
    PGO_TRY(pgo_unpacker_take(part->unpacker, chunk.block, &ret->unpacked));
    const struct pgo_buffer *records = &ret->unpacked.records;
    const uint64_t position = ret->unpacked.position;
    ret->label = g_strdup_printf("%s, decompressed, from byte %" PRIu64 " on", part->file->path, position);
    ret->origin = (struct pgo_origin){(const uint8_t *)records->at, ret->label, PGO_DAMAGED_RECORDING_REMEDY};
    ret->run = (struct pgo_perf_run){pgo_cursor_over(&ret->origin, records->len),
                                     part->rest.time_base + part->file->size + position};
    ret->file_position = ret->unpacked.file_position;
    return NULL;
}

void pgo_perf_chunk_close(struct pgo_perf_open_chunk *open) {
    if (open->chunk.end)
        pgo_file_evict(open->chunk.part->file, open->chunk.start, open->chunk.end - open->chunk.start);
    pgo_buffer_deinit(&open->unpacked.records);
    g_free(open->label);
}

/* The skim */

/* Each record's size leads to the next, so a skim would wait for memory at every step. Records of one size
 * can be foreseen; where call chains vary it, all that lies ahead is fetched. */
static void prefetch_headers(const uint8_t *record, size_t size, size_t previous_size) {
    uintptr_t ahead = (uintptr_t)record + SKIM_RECORDS_AHEAD * size;
    __builtin_prefetch((const void *)ahead);
    if (size != previous_size)
        for (size_t line = 0; line < MIN(size, (size_t)SKIM_BYTES_AHEAD); line += CACHE_LINE)
            __builtin_prefetch((const void *)((uintptr_t)record + SKIM_BYTES_AHEAD + line));
}

/* Moves `run` on to the position `until` or just past it, but not past a record that is compressed or not
 * whole. */
static struct pgo_error *skim_run(struct pgo_perf_skim *skim, struct pgo_perf_run *run, size_t until) {
    struct pgo_cursor in = run->records;
    for (size_t previous_size = 0;; run->records.at = in.at) {
        const uint8_t *start = in.at;
        struct pgo_perf_record record = pgo_perf_next_record(&in);
        if (in.failed || pgo_perf_record_is_compressed(record.type) ||
            pgo_cursor_position(&run->records) >= until)
            break;
        prefetch_headers(start, in.at - start, previous_size);
        previous_size = in.at - start;
        if (record.type != PERF_RECORD_SAMPLE)
            PGO_TRY(pgo_perf_note_record(skim, record, run->time_base));
    }
    return NULL;
}

/* Steps over whole records, and returns a cursor over those. */
static struct pgo_cursor take_whole_records(const struct pgo_file *file, struct pgo_cursor *in) {
    struct pgo_cursor whole = *in, ahead = *in;
    size_t evicted = pgo_cursor_position(in);
    for (pgo_perf_next_record(&ahead); !ahead.failed; pgo_perf_next_record(&ahead)) {
        in->at = ahead.at;
        if (pgo_cursor_position(in) - evicted >= PGO_CHUNK_SIZE) {
            pgo_file_evict(file, evicted, pgo_cursor_position(in) - evicted);
            evicted = pgo_cursor_position(in);
        }
    }
    whole.end = in->at;
    return whole;
}

static struct pgo_error *skim_block(struct pgo_perf_part *part, struct pgo_perf_skim *skim,
                                    struct pgo_perf_open_chunk *ret) {
    PGO_TRY(pgo_perf_chunk_open((struct pgo_perf_chunk){part, .block = part->next_block++}, ret));
    struct pgo_perf_run run = ret->run;
    if (ret->unpacked.records.len == 0) {
        ret->chunk.part = NULL;
        part->end_time = run.time_base;
    }
    PGO_TRY(skim_run(skim, &run, SIZE_MAX));
    return pgo_cursor_remaining(&run.records) ? pgo_cursor_error(&run.records, "a record is damaged") : NULL;
}

struct pgo_error *pgo_perf_part_skim(struct pgo_perf_part *part, struct pgo_perf_skim *skim,
                                     struct pgo_perf_open_chunk *ret) {
    if (part->unpacker)
        return skim_block(part, skim, ret);
    struct pgo_cursor *rest = &part->rest.records;
    const size_t start = pgo_cursor_position(rest);
    PGO_TRY(skim_run(skim, &part->rest, (start / PGO_CHUNK_SIZE + 1) * PGO_CHUNK_SIZE));
    const size_t end = pgo_cursor_position(rest);
    skim->recording->gaps.whole_bytes += end - start;
    if (end > start)
        return pgo_perf_chunk_open((struct pgo_perf_chunk){part, start, .end = end}, ret);

    struct pgo_cursor compressed = take_whole_records(part->file, rest);
    if (pgo_cursor_remaining(rest) && !part->may_be_torn)
        return pgo_cursor_error(rest, "a record is damaged");
    skim->recording->gaps.whole_bytes += pgo_cursor_remaining(&compressed);
    part->unpacker = pgo_unpacker_create(part->file, compressed);
    return skim_block(part, skim, ret);
}
