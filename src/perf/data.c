/* The records of perf.data, as perf_event_open(2) describes them. */
#include "perf/header.h"
#include "perf/reader.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

enum {
    WORD = sizeof(uint64_t),
    /* Records of perf's own that are followed by a payload which their size does not cover. */
    RECORD_TRACING_DATA = 66,
    RECORD_AUXTRACE = 71,
    SKIM_RECORDS_AHEAD = 16,
    SKIM_BYTES_AHEAD = 4096,
    CACHE_LINE = 64,
};

#define SOME_BRANCHES                                                                            \
    (PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL | \
     PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL)

struct record {
    uint32_t type;
    uint16_t misc;
    struct pgo_cursor body;
};

/* The bytes taken by those of the one-word `fields` that `format` asks for. */
static size_t size_of_fields(uint64_t format, uint64_t fields) {
    size_t size = 0;
    for (uint64_t present = format & fields; present; present &= present - 1)
        size += WORD;
    return size;
}

/* On failure `in` has failed. */
static inline struct record next_record(struct pgo_cursor *in) {
    struct record record;
    record.type = pgo_cursor_u32(in);
    record.misc = pgo_cursor_u16(in);
    uint16_t size = pgo_cursor_u16(in);
    record.body = pgo_cursor_slice(in, size - sizeof(struct perf_event_header));
    if (record.type == RECORD_AUXTRACE)
        pgo_cursor_take(in, pgo_cursor_u64(&record.body));
    else if (record.type == RECORD_TRACING_DATA)
        pgo_cursor_take(in, pgo_cursor_u32(&record.body));
    return record;
}

/* Samples */

/* perf puts the id at the same place in the samples of all events. */
static const struct pgo_perf_event *event_of_sample(const struct pgo_perf_header *header,
                                                    struct pgo_cursor body) {
    const struct pgo_perf_event *first = header->events.at;
    if (header->ids.len == 0)
        return first;
    if (!(first->sample_type & PERF_SAMPLE_IDENTIFIER))
        pgo_cursor_take(&body, size_of_fields(first->sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                                      PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));
    return pgo_perf_event_with_id(header, pgo_cursor_u64(&body));
}

static void skip_counter_values(struct pgo_cursor *in, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? pgo_cursor_u64(in) : 1;
    pgo_cursor_take(in,
                    size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    pgo_cursor_take_array(in, count, WORD + size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static bool is_filtered(uint64_t branch_sample_type) {
    return branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK ||
           (branch_sample_type & SOME_BRANCHES && !(branch_sample_type & PERF_SAMPLE_BRANCH_ANY));
}

/* On failure `in` has failed. */
static struct pgo_sample parse_sample(const struct pgo_perf_header *header,
                                      const struct pgo_perf_event *event, struct pgo_cursor *in) {
    uint64_t type = event->sample_type;
    struct pgo_sample sample = {.pid = PGO_ANY_PID, .time = pgo_cursor_position(in), .weight = 1};
    sample.event = event - header->events.at;
    pgo_cursor_take(in, size_of_fields(type, PERF_SAMPLE_IDENTIFIER));
    if (type & PERF_SAMPLE_IP)
        sample.ip = pgo_cursor_u64(in);
    if (type & PERF_SAMPLE_TID)
        sample.pid = (uint32_t)pgo_cursor_u64(in);
    if (type & PERF_SAMPLE_TIME) {
        uint64_t time = pgo_cursor_u64(in);
        sample.time = header->is_timed ? time : sample.time;
    }
    pgo_cursor_take(in, size_of_fields(type, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                                 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(in, event->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        sample.chain_len = pgo_cursor_u64(in);
        sample.chain = pgo_cursor_take_array(in, sample.chain_len, WORD);
    }
    if (!(type & PERF_SAMPLE_BRANCH_STACK))
        return sample;
    if (type & PERF_SAMPLE_RAW)
        pgo_cursor_take(in, pgo_cursor_u32(in));
    sample.branch_count = pgo_cursor_u64(in);
    pgo_cursor_take(in, size_of_fields(event->branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX));
    sample.branches = pgo_cursor_take_array(in, sample.branch_count, sizeof *sample.branches);
    sample.is_filtered = is_filtered(event->branch_sample_type);
    return sample;
}

static bool is_context_marker(struct pgo_frame_address frame) {
    return frame.address >= (uint64_t)PERF_CONTEXT_MAX;
}

/* A marker opens the kernel's frames, and another the user's. Only a chain with both is copied. */
static void drop_context_markers(struct pgo_sample *sample, pgo_chain *copy) {
    if (sample->chain_len == 0)
        return;
    bool is_user_only = sample->chain[0].address == (uint64_t)PERF_CONTEXT_USER;
    if (is_user_only) {
        sample->chain++;
        sample->chain_len--;
        return;
    }
    copy->len = 0;
    for (size_t i = 0; i < sample->chain_len; i++)
        if (!is_context_marker(sample->chain[i]))
            PGO_PUSH(*copy, sample->chain[i]);
    sample->chain = copy->at;
    sample->chain_len = copy->len;
}

static struct pgo_error *read_samples(const struct pgo_recording *recording, size_t start, size_t end,
                                      pgo_sample_visitor *visit, void *context) {
    const struct pgo_perf_header *header = recording->reader;
    struct pgo_cursor in = pgo_cursor_window(pgo_cursor_over(&header->origin, end), start, end - start);
    PGO_LOCAL(pgo_chain, chain);
    while (pgo_cursor_remaining(&in)) {
        struct record record = next_record(&in);
        if (record.type != PERF_RECORD_SAMPLE)
            continue;
        const struct pgo_perf_event *event = event_of_sample(header, record.body);
        if (!event)
            return pgo_cursor_error(&record.body, "a sample belongs to no event of the recording");
        struct pgo_sample sample = parse_sample(header, event, &record.body);
        PGO_TRY(pgo_cursor_check(&record.body, "a sample"));
        drop_context_markers(&sample, &chain);
        visit(context, &sample);
    }
    return NULL;
}

/* Changes to address spaces */

/* The word that is followed by `after` more bytes of the record. */
static uint64_t word_from_end(struct pgo_cursor body, size_t after) {
    pgo_cursor_take(&body, pgo_cursor_remaining(&body) - after - WORD);
    return pgo_cursor_u64(&body);
}

/* Records other than samples end with some of the fields of a sample. */
static uint64_t time_of(const struct pgo_perf_header *header, struct pgo_cursor body) {
    if (!header->is_timed)
        return pgo_cursor_position(&body);
    const struct pgo_perf_event *event = header->events.at;
    const uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    if (header->ids.len) {
        size_t after =
            event->sample_type & PERF_SAMPLE_IDENTIFIER ? 0 : size_of_fields(event->sample_type, after_id);
        event = pgo_perf_event_with_id(header, word_from_end(body, after)) ?: event;
    }
    uint64_t time = word_from_end(
        body, size_of_fields(event->sample_type, PERF_SAMPLE_ID | after_id | PERF_SAMPLE_IDENTIFIER));
    return time == UINT64_MAX ? 0 : time;
}

static void parse_mapping(struct pgo_recording *recording, struct record *record, struct pgo_change *change) {
    const struct pgo_perf_header *header = recording->reader;
    struct pgo_cursor *in = &record->body;
    change->kind = PGO_CHANGE_MAP;
    pgo_cursor_u32(in); /* the thread */
    change->window.start = pgo_cursor_u64(in);
    change->window.size = pgo_cursor_u64(in);
    change->window.file_offset = pgo_cursor_u64(in);

    bool is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    struct pgo_build_id build_id = {0};
    if (record->type == PERF_RECORD_MMAP2) {
        uint8_t id_size = pgo_cursor_u32(in);
        const uint8_t *id = pgo_cursor_take(in, sizeof build_id);
        if (id && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
            build_id = pgo_build_id_of(id, id_size);
        /* Some tools that rewrite recordings leave the protection out. */
        uint32_t protection = pgo_cursor_u32(in);
        is_code &= protection == 0 || protection & PROT_EXEC;
        pgo_cursor_u32(in); /* the flags */
    }
    size_t path_len;
    const char *path = pgo_cursor_string(in, &path_len);
    const struct pgo_build_id *listed = g_hash_table_lookup(header->build_ids, path);
    if (listed && !pgo_build_id_is_known(&build_id))
        build_id = *listed;
    change->file = is_code ? pgo_recording_file(recording, path, path_len, build_id) : PGO_NOT_CODE;
}

static struct pgo_error *note_change(struct pgo_recording *recording, struct record record) {
    struct pgo_change change = {.time = time_of(recording->reader, record.body)};
    change.pid = pgo_cursor_u32(&record.body);
    bool matters = true;
    if (record.type == PERF_RECORD_COMM) {
        change.kind = PGO_CHANGE_EXEC;
        matters = record.misc & PERF_RECORD_MISC_COMM_EXEC;
    } else if (record.type == PERF_RECORD_FORK) {
        /* perf flags the forks that it makes up for running processes: their own mappings follow. */
        change.kind = record.misc & PERF_RECORD_MISC_FORK_EXEC ? PGO_CHANGE_EXEC : PGO_CHANGE_FORK;
        change.parent = pgo_cursor_u32(&record.body);
        matters = change.parent != change.pid; /* or else it is a new thread */
    } else {
        parse_mapping(recording, &record, &change);
    }
    if (matters)
        pgo_recording_add_change(recording, change);
    return pgo_cursor_check(&record.body, "a record of a mapping or a process");
}

/* Each record's size leads to the next, so a skim would wait for memory at every step. Records of one size
 * can be foreseen; where call chains vary it, all that lies ahead is fetched. */
static void prefetch_headers(const uint8_t *record, size_t size, size_t previous_size) {
    uintptr_t ahead = (uintptr_t)record + SKIM_RECORDS_AHEAD * size;
    __builtin_prefetch((const void *)ahead);
    if (size != previous_size)
        for (size_t line = 0; line < size; line += CACHE_LINE)
            __builtin_prefetch((const void *)((uintptr_t)record + SKIM_BYTES_AHEAD + line));
}

static void destroy_header(void *header) {
    pgo_perf_header_deinit(header);
    g_free(header);
}

struct pgo_error *pgo_perf_data_skim(struct pgo_recording *recording) {
    struct pgo_perf_header *header = recording->reader = g_new(struct pgo_perf_header, 1);
    recording->destroy_reader = destroy_header;
    recording->read_samples = read_samples;
    PGO_TRY(pgo_perf_header_init(header, &recording->file));
    recording->pids_are_exact = header->has_pids;
    PGO_FOREACH (event, header->events)
        PGO_PUSH(recording->events,
                 (struct pgo_event){g_strdup(""), event->sample_type & PERF_SAMPLE_BRANCH_STACK,
                                    event->sample_type & PERF_SAMPLE_CALLCHAIN});

    struct pgo_cursor in = header->records;
    for (size_t next_cut = 0, previous_size = 0; pgo_cursor_remaining(&in);) {
        if (pgo_cursor_position(&in) >= next_cut) {
            pgo_recording_cut(recording, pgo_cursor_position(&in));
            next_cut = (pgo_cursor_position(&in) / PGO_CHUNK_SIZE + 1) * PGO_CHUNK_SIZE;
        }
        const uint8_t *start = in.at;
        struct record record = next_record(&in);
        PGO_TRY(pgo_cursor_check(&in, "a record"));
        prefetch_headers(start, in.at - start, previous_size);
        previous_size = in.at - start;
        if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2 ||
            record.type == PERF_RECORD_COMM || record.type == PERF_RECORD_FORK)
            PGO_TRY(note_change(recording, record));
    }
    pgo_recording_cut(recording, pgo_cursor_position(&in));
    return NULL;
}
