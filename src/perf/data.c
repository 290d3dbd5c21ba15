/* Walks the files of a perf.data recording, finds where their whole records end, and cuts them into chunks.
 */
#include "perf/data.h"

#include "perf/unpack.h"

#include <inttypes.h>

enum { SKIM_RECORDS_AHEAD = 16, SKIM_BYTES_AHEAD = 4096, CACHE_LINE = 64 };

/* Enough for the mappings of a program's start to have come out of the buffers of all processors. */
enum { PREVIEW_BLOCKS = 16 };

/* A file with records: the recording's own, or one that `perf record --threads` wrote beside it. */
struct part {
    const struct pgo_file *file;
    struct pgo_file sibling; /* what `file` points to, if it is one */
    struct pgo_origin origin;
    struct pgo_unpacker *unpacker; /* of all from its first compressed record on, or NULL */
};

struct chunk {
    const struct part *part;
    uint64_t time_base;
    size_t start, end; /* in the file, or both 0 */
    uint32_t block;    /* in that case, of the unpacker */
};

struct reader {
    struct pgo_perf_header header;
    PGO_VECTOR(struct part *) parts;
    PGO_VECTOR(struct chunk) chunks;
    uint64_t time_base; /* past the positions of all that has been skimmed */
    struct pgo_perf_skim skim;
    bool may_preview;

    /* Reading ahead. */
    GMutex turn;             /* over these, and over the skim */
    struct chunk next;       /* its `part` is NULL past the last */
    struct pgo_error *error; /* the skim's */
    _Atomic bool has_bad_sample;
};

static void destroy_reader(void *context) {
    struct reader *reader = context;
    PGO_FOREACH (part, reader->parts) {
        pgo_unpacker_destroy((*part)->unpacker);
        pgo_file_deinit(&(*part)->sibling);
        g_free(*part);
    }
    PGO_FREE(reader->parts);
    PGO_FREE(reader->chunks);
    pgo_perf_header_deinit(&reader->header);
    pgo_perf_skim_deinit(&reader->skim);
    g_mutex_clear(&reader->turn);
    pgo_error_destroy(reader->error);
    g_free(reader);
}

/* Chunks */

struct open_block {
    struct pgo_unpacked unpacked;
    char *label;
    struct pgo_origin origin;
    struct pgo_perf_run run;
};

static struct pgo_error *open_block(const struct chunk *chunk, struct open_block *block) {
    PGO_TRY(pgo_unpacker_take(chunk->part->unpacker, chunk->block, &block->unpacked));
    const struct pgo_buffer *records = &block->unpacked.records;
    const uint64_t position = block->unpacked.position;
    block->label =
        g_strdup_printf("%s, decompressed, from byte %" PRIu64 " on", chunk->part->file->path, position);
    block->origin =
        (struct pgo_origin){(const uint8_t *)records->at, block->label, PGO_DAMAGED_RECORDING_REMEDY};
    block->run =
        (struct pgo_perf_run){pgo_cursor_over(&block->origin, records->len), chunk->time_base + position};
    return NULL;
}

static void close_block(struct open_block *block) {
    pgo_buffer_deinit(&block->unpacked.records);
    g_free(block->label);
}

static struct pgo_error *read_chunk(const struct pgo_recording *recording, size_t index,
                                    pgo_sample_visitor *visit, void *context) {
    const struct reader *reader = recording->reader;
    const struct chunk *chunk = &reader->chunks.at[index];
    if (chunk->end == 0) {
        PGO_GUARD(close_block) struct open_block block = {0};
        PGO_TRY(open_block(chunk, &block));
        return pgo_perf_read_samples(&reader->header, block.run, visit, context);
    }
    struct pgo_perf_run run = {pgo_cursor_over(&chunk->part->origin, chunk->end), chunk->time_base};
    pgo_cursor_take(&run.records, chunk->start);
    struct pgo_error *error = pgo_perf_read_samples(&reader->header, run, visit, context);
    pgo_file_evict(chunk->part->file, chunk->start, chunk->end - chunk->start);
    return error;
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
    for (size_t previous_size = 0; pgo_cursor_position(&in) < until; run->records.at = in.at) {
        const uint8_t *start = in.at;
        struct pgo_perf_record record = pgo_perf_next_record(&in);
        if (in.failed || pgo_perf_record_is_compressed(record.type))
            break;
        prefetch_headers(start, in.at - start, previous_size);
        previous_size = in.at - start;
        if (record.type == PERF_RECORD_SAMPLE)
            skim->has_samples = true;
        else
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

static struct pgo_error *skim_block(struct reader *reader, struct chunk chunk, struct pgo_perf_run block) {
    reader->time_base += pgo_cursor_remaining(&block.records);
    PGO_PUSH(reader->chunks, chunk);
    PGO_TRY(skim_run(&reader->skim, &block, SIZE_MAX));
    return pgo_cursor_remaining(&block.records) ? pgo_cursor_error(&block.records, "a record is damaged")
                                                : NULL;
}

static struct pgo_error *skim_compressed(struct pgo_perf_skim *skim, struct part *part,
                                         struct pgo_cursor records) {
    struct reader *reader = skim->recording->reader;
    part->unpacker = pgo_unpacker_create(part->file, records);
    /* Reading ahead starts with the compressed records. */
    reader->may_preview &= !skim->has_samples;
    for (struct chunk chunk = {.part = part, .time_base = reader->time_base};; chunk.block++) {
        if (reader->may_preview && chunk.block == PREVIEW_BLOCKS) {
            skim->recording->is_previewed = true;
            reader->next = (struct chunk){.part = part, .time_base = chunk.time_base};
            return NULL;
        }
        PGO_GUARD(close_block) struct open_block block = {0};
        PGO_TRY(open_block(&chunk, &block));
        if (block.unpacked.records.len == 0)
            return NULL;
        PGO_TRY(skim_block(reader, chunk, block.run));
    }
}

/* Unless `may_be_torn`, the records have to fill `records`. */
static struct pgo_error *skim_part(struct pgo_perf_skim *skim, struct part *part, struct pgo_cursor records,
                                   bool may_be_torn) {
    struct reader *reader = skim->recording->reader;
    struct pgo_perf_run run = {records, reader->time_base};
    for (;;) {
        size_t start = pgo_cursor_position(&run.records);
        PGO_TRY(skim_run(skim, &run, (start / PGO_CHUNK_SIZE + 1) * PGO_CHUNK_SIZE));
        size_t end = pgo_cursor_position(&run.records);
        if (end == start)
            break;
        PGO_PUSH(reader->chunks,
                 (struct chunk){.part = part, .time_base = run.time_base, .start = start, .end = end});
        pgo_file_evict(part->file, start, end - start);
    }
    reader->time_base += part->file->size;

    struct pgo_cursor compressed = take_whole_records(part->file, &run.records);
    if (pgo_cursor_remaining(&run.records) && !may_be_torn)
        return pgo_cursor_error(&run.records, "a record is damaged");
    skim->recording->gaps.whole_bytes += run.records.at - records.at;
    return pgo_cursor_remaining(&compressed) ? skim_compressed(skim, part, compressed) : NULL;
}

static struct part *add_part(struct reader *reader) {
    PGO_PUSH(reader->parts, g_new0(struct part, 1));
    return reader->parts.at[reader->parts.len - 1];
}

static int by_number(const void *left, const void *right) {
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The header's file is FOLDER/data, and each thread of perf wrote some of data.0, data.1 and so on. */
static struct pgo_error *skim_siblings(struct pgo_perf_skim *skim) {
    struct pgo_recording *recording = skim->recording;
    g_autofree char *folder = g_path_get_dirname(recording->file.path);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_regex_match_simple("^data\\.[0-9]+$", name, 0, 0))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    if (paths->len == 0)
        return pgo_error_advise(
            pgo_error_create("%s: its samples are in files data.0, data.1 and so on, which are not beside it",
                             recording->file.path),
            "name the whole folder that `perf record --threads` made");
    g_ptr_array_sort(paths, by_number);

    for (unsigned i = 0; i < paths->len; i++) {
        struct part *part = add_part(recording->reader);
        PGO_TRY(pgo_file_init(&part->sibling, paths->pdata[i]));
        part->file = &part->sibling;
        part->origin = (struct pgo_origin){part->file->bytes, part->file->path, PGO_DAMAGED_RECORDING_REMEDY};
        recording->gaps.expected_bytes += part->file->size;
        PGO_TRY(skim_part(skim, part, pgo_cursor_over(&part->origin, part->file->size), true));
    }
    return NULL;
}

static void note_ending(struct pgo_recording *recording, enum pgo_perf_ending ending) {
    struct pgo_gaps *gaps = &recording->gaps;
    if (ending == PGO_PERF_KILLED) {
        gaps->is_cut_short = true;
        g_autofree char *used = g_format_size(gaps->whole_bytes);
        pgo_recording_note(recording,
                           "its recorder was killed, or is still running: used the %s of whole records "
                           "(%" PRIu64 " of %" PRIu64 " bytes)",
                           used, gaps->whole_bytes, gaps->expected_bytes);
    } else if (gaps->whole_bytes < gaps->expected_bytes) {
        pgo_recording_note_cut(recording);
    } else if (ending == PGO_PERF_CUT_AFTER_RECORDS) {
        gaps->is_cut_short = true;
        pgo_recording_note(recording, "cut short after its records: used all of those");
    }
}

static void conclude(struct pgo_recording *recording) {
    struct reader *reader = recording->reader;
    recording->chunk_count = reader->chunks.len;
    pgo_perf_skim_settle(&reader->skim);
    if (recording->is_previewed)
        return;
    note_ending(recording, reader->header.ending);
    pgo_perf_skim_note_gaps(&reader->skim);
}

struct pgo_error *pgo_perf_data_skim(struct pgo_recording *recording, bool may_preview) {
    struct reader *reader = recording->reader = g_new0(struct reader, 1);
    struct pgo_perf_header *header = &reader->header;
    g_mutex_init(&reader->turn);
    recording->destroy_reader = destroy_reader;
    recording->read_chunk = read_chunk;
    PGO_TRY(pgo_perf_header_init(header, &recording->file));
    recording->pids_are_exact = header->has_pids;
    recording->gaps.expected_bytes = header->records_size;
    reader->may_preview = may_preview && !header->has_sibling_files && !header->is_unordered;
    reader->skim = (struct pgo_perf_skim){.recording = recording, .header = header};
    pgo_perf_skim_start(&reader->skim);

    struct part *part = add_part(reader);
    *part = (struct part){.file = &recording->file, .origin = header->origin};
    bool has_all_records = header->ending == PGO_PERF_WHOLE || header->ending == PGO_PERF_CUT_AFTER_RECORDS;
    PGO_TRY(skim_part(&reader->skim, part, header->records, !has_all_records));
    if (header->has_sibling_files)
        PGO_TRY(skim_siblings(&reader->skim));
    conclude(recording);
    return NULL;
}

/* Reading ahead */

/* False at the end, and after a failure. */
static bool take_next_block(struct reader *reader, struct open_block *block) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&reader->turn);
    const struct chunk chunk = reader->next;
    if (!chunk.part)
        return false;
    reader->next.block++;
    reader->error = open_block(&chunk, block);
    if (!reader->error && block->unpacked.records.len && chunk.block >= PREVIEW_BLOCKS)
        reader->error = skim_block(reader, chunk, block->run);
    if (reader->error || block->unpacked.records.len == 0)
        reader->next.part = NULL;
    return reader->next.part;
}

void pgo_recording_read_ahead(struct pgo_recording *recording, pgo_sample_visitor *visit, void *context) {
    struct reader *reader = recording->reader;
    for (;;) {
        PGO_GUARD(close_block) struct open_block block = {0};
        if (!take_next_block(reader, &block))
            return;
        /* Which of several errors comes first is for the reading of the chunks to say. */
        struct pgo_error *error = pgo_perf_read_samples(&reader->header, block.run, visit, context);
        if (error)
            reader->has_bad_sample = true;
        pgo_error_destroy(error);
    }
}

struct pgo_error *pgo_recording_finish_skim(struct pgo_recording *recording, bool *ret) {
    struct reader *reader = recording->reader;
    PGO_TRY(g_steal_pointer(&reader->error));
    recording->is_previewed = false;
    conclude(recording);
    *ret = !reader->has_bad_sample;
    return NULL;
}
