#include "perf/header.h"

#include "perf/reader.h"

#include <linux/perf_event.h>

enum {
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16, /* an offset and a size */
    FEATURE_BUILD_ID = 2,
    FEATURE_DIRECTORY = 24,
    FEATURE_COMPRESSED = 27,
    MISC_BUILD_ID_SIZE = 1 << 15,
};

/* Reads an offset and a size from `in`, and returns a cursor over that part of the file. */
static struct pgo_cursor read_section(struct pgo_cursor file, struct pgo_cursor *in) {
    uint64_t offset = pgo_cursor_u64(in);
    uint64_t size = pgo_cursor_u64(in);
    return in->failed ? *in : pgo_cursor_window(file, offset, size);
}

static int by_id(const void *left, const void *right) {
    const struct pgo_perf_event_id *a = left, *b = right;
    return PGO_COMPARE(a->id, b->id) ?: PGO_COMPARE(a->event, b->event);
}

static bool same_layout(const struct pgo_perf_event *a, const struct pgo_perf_event *b) {
    return a->sample_type == b->sample_type && a->read_format == b->read_format &&
           a->branch_sample_type == b->branch_sample_type && a->sample_id_all == b->sample_id_all;
}

static struct pgo_error *read_event(struct pgo_perf_header *header, struct pgo_cursor file,
                                    struct pgo_cursor entry) {
    /* The attribute grows with the kernel: fields that an old file lacks are zero. */
    struct perf_event_attr attr = {0};
    size_t attr_size = pgo_cursor_remaining(&entry) - SECTION_SIZE;
    memcpy(&attr, entry.at, MIN(attr_size, sizeof attr));
    pgo_cursor_take(&entry, attr_size);

    struct pgo_cursor ids = read_section(file, &entry);
    while (pgo_cursor_remaining(&ids))
        PGO_PUSH(header->ids, (struct pgo_perf_event_id){pgo_cursor_u64(&ids), header->events.len});
    if (header->ids.len > pgo_cursor_remaining(&file) / sizeof(uint64_t))
        pgo_cursor_fail(&ids);
    PGO_TRY(pgo_cursor_check(&ids, "the list of an event's ids"));

    PGO_PUSH(header->events, (struct pgo_perf_event){attr.sample_type, attr.read_format,
                                                     attr.branch_sample_type, attr.sample_id_all});
    header->is_timed &= attr.sample_id_all && attr.sample_type & PERF_SAMPLE_TIME;
    header->has_pids &= (attr.sample_type & PERF_SAMPLE_TID) != 0;
    return NULL;
}

static struct pgo_error *read_events(struct pgo_perf_header *header, struct pgo_cursor file,
                                     struct pgo_cursor table, uint64_t entry_size) {
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || pgo_cursor_remaining(&table) == 0 ||
        pgo_cursor_remaining(&table) % entry_size != 0)
        pgo_cursor_fail(&table);
    PGO_TRY(pgo_cursor_check(&table, "the table of events"));

    header->is_timed = header->has_pids = true;
    bool layouts_differ = false;
    while (pgo_cursor_remaining(&table)) {
        PGO_TRY(read_event(header, file, pgo_cursor_slice(&table, entry_size)));
        layouts_differ |= !same_layout(&header->events.at[0], &header->events.at[header->events.len - 1]);
    }
    if (!layouts_differ)
        header->ids.len = 0;
    else if (!header->ids.len ||
             !(header->events.at[0].sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return pgo_cursor_error(&table, "the events differ, and their records do not tell them apart");
    PGO_SORT(header->ids, by_id);
    return NULL;
}

static struct pgo_error *read_build_ids(struct pgo_perf_header *header, struct pgo_cursor table) {
    while (pgo_cursor_remaining(&table)) {
        pgo_cursor_u32(&table);
        uint16_t misc = pgo_cursor_u16(&table);
        uint16_t size = pgo_cursor_u16(&table);
        struct pgo_cursor entry = pgo_cursor_slice(&table, size - sizeof(struct perf_event_header));
        pgo_cursor_u32(&entry); /* the machine, in a recording of guests */
        const uint8_t *bytes = pgo_cursor_take(&entry, sizeof(struct pgo_build_id));
        uint8_t id_size = pgo_cursor_u32(&entry);
        const char *path = pgo_cursor_string(&entry, NULL);
        PGO_TRY(pgo_cursor_check(&entry, "the table of build ids"));
        struct pgo_build_id id = pgo_build_id_of(bytes, misc & MISC_BUILD_ID_SIZE ? id_size : sizeof id);
        g_hash_table_insert(header->build_ids, (char *)path, g_memdup2(&id, sizeof id));
    }
    return pgo_cursor_check(&table, "the table of build ids");
}

/* After the records comes one section for each bit of `features`. */
static struct pgo_error *read_features(struct pgo_perf_header *header, struct pgo_cursor file,
                                       uint64_t features) {
    if (features & (1ULL << FEATURE_COMPRESSED | 1ULL << FEATURE_DIRECTORY))
        return pgo_error_advise(
            pgo_error_create("%s: recordings made with -z or --threads cannot be read", header->origin.label),
            PGO_CONVERT_REMEDY);
    if (!(features & 1 << FEATURE_BUILD_ID))
        return NULL;
    struct pgo_cursor sections = file;
    sections.at = header->records.end;
    pgo_cursor_take_array(&sections, __builtin_popcountll(features % (1 << FEATURE_BUILD_ID)), SECTION_SIZE);
    return read_build_ids(header, read_section(file, &sections));
}

struct pgo_error *pgo_perf_header_init(struct pgo_perf_header *header, const struct pgo_file *file) {
    *header = (struct pgo_perf_header){
        .origin = {file->bytes, file->path, "copy the recording again, or record again and let perf finish"},
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    const struct pgo_cursor whole = pgo_cursor_over(&header->origin, file->size);
    struct pgo_cursor in = whole;
    pgo_cursor_u64(&in); /* the magic */
    if (pgo_cursor_u64(&in) == PIPE_HEADER_SIZE)
        return pgo_error_advise(
            pgo_error_create("%s: recordings that perf wrote to a pipe cannot be read", file->path),
            PGO_CONVERT_REMEDY);
    uint64_t event_size = pgo_cursor_u64(&in);
    struct pgo_cursor events = read_section(whole, &in);
    header->records = read_section(whole, &in);
    pgo_cursor_take(&in, SECTION_SIZE); /* event names, long unused */
    uint64_t features = pgo_cursor_u64(&in);
    PGO_TRY(pgo_cursor_check(&in, "the header"));

    PGO_TRY(read_events(header, whole, events, event_size));
    if (header->records.failed)
        return pgo_cursor_error(&header->records,
                                "the file is cut short: it ends at byte %zu, among the records "
                                "that start here",
                                file->size);
    if (pgo_cursor_remaining(&header->records) == 0)
        return pgo_cursor_error(&header->records, "the recording is unfinished: its header lists no records");
    return read_features(header, whole, features);
}

void pgo_perf_header_deinit(struct pgo_perf_header *header) {
    PGO_FREE(header->events);
    PGO_FREE(header->ids);
    g_clear_pointer(&header->build_ids, g_hash_table_unref);
}

const struct pgo_perf_event *pgo_perf_event_with_id(const struct pgo_perf_header *header, uint64_t id) {
    uint32_t i = PGO_PARTITION_POINT(entry, header->ids, entry->id < id);
    if (i < header->ids.len && header->ids.at[i].id == id)
        return &header->events.at[header->ids.at[i].event];
    /* perf gives id 0 to the records that it makes up itself, laid out as the first event's. */
    return id == 0 ? &header->events.at[0] : NULL;
}
