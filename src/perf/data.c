/* Skims the files of a perf.data recording, and hands out their chunks. */
#include "perf/data_parts.h"

#include <inttypes.h>

/* Enough records for the mappings of a program's start to have come out of the buffers of all processors. */
enum { PREVIEW_SIZE = 2 * PGO_CHUNK_SIZE };

struct reader {
    struct pgo_perf_header header;
    struct pgo_perf_skim skim;
    PGO_VECTOR(struct pgo_perf_part *) parts;
    PGO_VECTOR(struct pgo_perf_chunk) chunks;
    bool is_at_end; /* of the last part */

    /* Reading ahead. */
    GMutex turn; /* over these, and over the skim */
    uint32_t shown_chunks;
    size_t shown_position;
    bool has_stopped;
    struct pgo_error *error; /* the skim's */
    _Atomic bool has_bad_sample;
};

static void destroy_reader(void *context) {
    struct reader *reader = context;
    PGO_FOREACH (part, reader->parts) {
        pgo_perf_part_deinit(*part);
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

static struct pgo_error *read_chunk(const struct pgo_recording *recording, size_t index,
                                    pgo_sample_visitor *visit, void *context) {
    const struct reader *reader = recording->reader;
    PGO_GUARD(pgo_perf_chunk_close) struct pgo_perf_open_chunk open = {0};
    PGO_TRY(pgo_perf_chunk_open(reader->chunks.at[index], &open));
    return pgo_perf_read_samples(&reader->header, open.run, visit, context);
}

/* The skim */

static struct pgo_perf_part *last_part(const struct reader *reader) {
    return reader->parts.at[reader->parts.len - 1];
}

static struct pgo_perf_part *add_part(struct reader *reader) {
    PGO_PUSH(reader->parts, g_new0(struct pgo_perf_part, 1));
    reader->is_at_end = false;
    return last_part(reader);
}

static struct pgo_error *skim_chunk(struct reader *reader, struct pgo_perf_open_chunk *ret) {
    PGO_TRY(pgo_perf_part_skim(last_part(reader), &reader->skim, ret));
    reader->is_at_end = !ret->chunk.part;
    if (ret->chunk.part)
        PGO_PUSH(reader->chunks, ret->chunk);
    return NULL;
}

/* Goes on to the end of the last part, or for `size` bytes of records. */
static struct pgo_error *skim_part(struct reader *reader, size_t size) {
    for (size_t done = 0; done < size && !reader->is_at_end;) {
        PGO_GUARD(pgo_perf_chunk_close) struct pgo_perf_open_chunk open = {0};
        PGO_TRY(skim_chunk(reader, &open));
        done += pgo_cursor_remaining(&open.run.records);
    }
    return NULL;
}

static int by_number(const void *left, const void *right) {
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* The header's file is FOLDER/data, and each thread of perf wrote some of data.0, data.1 and so on. */
static struct pgo_error *skim_siblings(struct pgo_recording *recording) {
    struct reader *reader = recording->reader;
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
        const uint64_t time_base = last_part(reader)->end_time;
        struct pgo_perf_part *part = add_part(reader);
        PGO_TRY(pgo_file_init(&part->sibling, paths->pdata[i]));
        part->file = &part->sibling;
        part->origin = (struct pgo_origin){part->file->bytes, part->file->path, PGO_DAMAGED_RECORDING_REMEDY};
        part->rest = (struct pgo_perf_run){pgo_cursor_over(&part->origin, part->file->size), time_base};
        part->may_be_torn = true;
        recording->gaps.expected_bytes += part->file->size;
        PGO_TRY(skim_part(reader, SIZE_MAX));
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
    recording->is_previewed = !reader->is_at_end;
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
    reader->skim = (struct pgo_perf_skim){.recording = recording, .header = header};
    pgo_perf_skim_start(&reader->skim);

    *add_part(reader) = (struct pgo_perf_part){&recording->file,
                                               header->origin,
                                               {.records = header->records},
                                               .may_be_torn = header->ending != PGO_PERF_WHOLE &&
                                                              header->ending != PGO_PERF_CUT_AFTER_RECORDS};
    may_preview &= !header->has_sibling_files && !header->is_unordered && !header->defers_chains;
    PGO_TRY(skim_part(reader, may_preview ? PREVIEW_SIZE : SIZE_MAX));
    if (header->has_sibling_files)
        PGO_TRY(skim_siblings(recording));
    conclude(recording);
    return NULL;
}

/* Reading ahead */

/* After a change, samples may well have been counted in vain. While records are unpacked, that costs no time.
 */
static bool take_next_chunk(struct reader *reader, size_t until, struct pgo_perf_open_chunk *ret) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&reader->turn);
    if (reader->has_stopped || reader->shown_position >= until)
        return false;
    const pgo_changes *changes = &reader->skim.recording->changes;
    const uint32_t known_changes = changes->len;
    reader->error = reader->shown_chunks < reader->chunks.len
                        ? pgo_perf_chunk_open(reader->chunks.at[reader->shown_chunks], ret)
                        : skim_chunk(reader, ret);
    reader->has_stopped =
        reader->error || reader->is_at_end || (ret->chunk.end && changes->len > known_changes);
    reader->shown_chunks += !reader->has_stopped;
    reader->shown_position = ret->file_position;
    return !reader->has_stopped;
}

void pgo_recording_read_ahead(struct pgo_recording *recording, size_t until, pgo_sample_visitor *visit,
                              void *context) {
    struct reader *reader = recording->reader;
    for (;;) {
        PGO_GUARD(pgo_perf_chunk_close) struct pgo_perf_open_chunk open = {0};
        if (!take_next_chunk(reader, until, &open))
            return;
        /* Which of several errors comes first is for the reading of the chunks to say. */
        struct pgo_error *error = pgo_perf_read_samples(&reader->header, open.run, visit, context);
        if (error)
            reader->has_bad_sample = true;
        pgo_error_destroy(error);
    }
}

struct pgo_error *pgo_recording_finish_skim(struct pgo_recording *recording, size_t *ret) {
    struct reader *reader = recording->reader;
    PGO_TRY(g_steal_pointer(&reader->error));
    PGO_TRY(skim_part(reader, SIZE_MAX));
    conclude(recording);
    *ret = reader->has_bad_sample ? 0 : reader->shown_chunks;
    return NULL;
}
