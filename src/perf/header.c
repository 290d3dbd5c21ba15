#include "perf/header.h"

#include "perf/reader.h"

enum {
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16, /* an offset and a size */
    FEATURE_BUILD_ID = 2,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    MISC_BUILD_ID_SIZE = 1 << 15,
    DEFER_CALLCHAIN_BIT = 38, /* of an attribute's flags; older headers have no name for it */
};

/* Reads an offset and a size from `in`, and returns a cursor over that part of the file. */
static struct pgo_cursor read_section(struct pgo_cursor file, struct pgo_cursor *in) {
    uint64_t offset = pgo_cursor_u64(in);
    uint64_t size = pgo_cursor_u64(in);
    return in->failed ? *in : pgo_cursor_window(file, offset, size);
}

/* Events */

static struct pgo_error *add_event(struct pgo_perf_header *header, struct pgo_cursor attr,
                                   struct pgo_cursor ids) {
    /* The attribute grows with the kernel: fields that an old file lacks are zero. */
    struct pgo_perf_event event = {0};
    memcpy(&event.attr, attr.at, MIN(pgo_cursor_remaining(&attr), sizeof event.attr));
    struct pgo_cursor flags = pgo_cursor_window(
        attr, offsetof(struct perf_event_attr, wakeup_events) - sizeof(uint64_t), sizeof(uint64_t));
    header->defers_chains |= pgo_cursor_u64(&flags) >> DEFER_CALLCHAIN_BIT & 1;
    while (pgo_cursor_remaining(&ids))
        PGO_PUSH(header->ids, (struct pgo_perf_event_id){pgo_cursor_u64(&ids), header->events.len});
    PGO_PUSH(header->events, event);
    return pgo_cursor_check(&ids, "the list of an event's ids");
}

static struct pgo_error *read_event_table(struct pgo_perf_header *header, struct pgo_cursor file,
                                          struct pgo_cursor table, uint64_t entry_size) {
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || pgo_cursor_remaining(&table) % entry_size != 0)
        pgo_cursor_fail(&table);
    while (pgo_cursor_remaining(&table)) {
        struct pgo_cursor attr = pgo_cursor_slice(&table, entry_size - SECTION_SIZE);
        PGO_TRY(add_event(header, attr, read_section(file, &table)));
        if (header->ids.len > pgo_cursor_remaining(&file) / sizeof(uint64_t))
            pgo_cursor_fail(&table);
    }
    return pgo_cursor_check(&table, "the table of events");
}

static struct pgo_error *read_event_record(struct pgo_perf_header *header, struct pgo_cursor body) {
    struct pgo_cursor size =
        pgo_cursor_window(body, offsetof(struct perf_event_attr, size), sizeof(uint32_t));
    struct pgo_cursor attr = pgo_cursor_slice(&body, pgo_cursor_u32(&size) ?: PERF_ATTR_SIZE_VER0);
    return add_event(header, attr, body);
}

static bool same_layout(const struct perf_event_attr *a, const struct perf_event_attr *b) {
    return a->sample_type == b->sample_type && a->read_format == b->read_format &&
           a->branch_sample_type == b->branch_sample_type && a->sample_id_all == b->sample_id_all;
}

/* Where a processor has cores of two kinds, the upper half of a generic event's number says which. */
static bool is_event(const struct perf_event_attr *attr, uint32_t type, uint32_t number) {
    return attr->type == type && (uint32_t)attr->config == number;
}

enum merit { NOT_SAMPLED, OTHER_EVENT, INSTRUCTIONS, CLOCK, CYCLES };

/* How well samples of the event stand for time. */
static enum merit merit_of(const struct pgo_perf_event *event) {
    const struct perf_event_attr *attr = &event->attr;
    if (!attr->sample_period || is_event(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY))
        return NOT_SAMPLED;
    if (is_event(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) ||
        is_event(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES) ||
        (event->name && (strstr(event->name, "/cycles/") || strstr(event->name, "/cpu-cycles/"))))
        return CYCLES;
    if (is_event(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
        is_event(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK))
        return CLOCK;
    return is_event(attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS) ? INSTRUCTIONS : OTHER_EVENT;
}

bool pgo_perf_event_measures_work(const struct pgo_perf_event *event) {
    return merit_of(event) > OTHER_EVENT;
}

/* Each kind of core has a type of its own, above the fixed ones, for what is one event to the user. */
static bool count_the_same(const struct perf_event_attr *a, const struct perf_event_attr *b) {
    return MIN(a->type, PERF_TYPE_RAW) == MIN(b->type, PERF_TYPE_RAW) &&
           (uint32_t)a->config == (uint32_t)b->config;
}

/* perf names events only when it ends, and other recorders never do. BOLT weighs plain samples by the name.
 */
static const char *generic_name(const struct perf_event_attr *attr) {
    static const struct {
        uint32_t type, number;
        const char *name;
    } names[] = {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
                 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions"},
                 {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches"},
                 {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock"},
                 {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (is_event(attr, names[i].type, names[i].number))
            return names[i].name;
    return NULL;
}

static int by_id(const void *left, const void *right) {
    const struct pgo_perf_event_id *a = left, *b = right;
    return PGO_COMPARE(a->id, b->id) ?: PGO_COMPARE(a->event, b->event);
}

static struct pgo_error *settle_events(struct pgo_perf_header *header) {
    if (header->events.len == 0)
        return pgo_cursor_error(&header->records, "the recording describes no event");
    const struct pgo_perf_event *first = header->events.at, *best = first;
    header->is_timed = header->has_pids = true;
    PGO_FOREACH (event, header->events) {
        header->is_timed &= event->attr.sample_id_all && event->attr.sample_type & PERF_SAMPLE_TIME;
        header->has_pids &= (event->attr.sample_type & PERF_SAMPLE_TID) != 0;
        header->layouts_differ |= !same_layout(&first->attr, &event->attr);
        event->name = event->name ?: generic_name(&event->attr);
        best = merit_of(event) > merit_of(best) ? event : best;
    }
    /* perf follows a command's children only with a buffer for each processor. */
    header->is_unordered = !header->is_timed && header->has_pids &&
                           (first->attr.inherit || header->ids.len > header->events.len);
    if (header->events.len == 1 || !(first->attr.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        header->ids.len = 0;
    if (header->layouts_differ && !header->ids.len)
        return pgo_cursor_error(&header->records,
                                "the events differ, and their records do not tell them apart");
    PGO_SORT(header->ids, by_id);
    PGO_FOREACH (event, header->events)
        event->is_secondary = header->ids.len && !count_the_same(&event->attr, &best->attr);
    return NULL;
}

const struct pgo_perf_event *pgo_perf_event_with_id(const struct pgo_perf_header *header, uint64_t id) {
    const struct pgo_perf_event_id *found = PGO_FIND(entry, header->ids, PGO_COMPARE(entry->id, id));
    if (found)
        return &header->events.at[found->event];
    /* perf gives id 0 to the records that it makes up itself, laid out as the first event's. */
    return id == 0 || !header->layouts_differ ? &header->events.at[0] : NULL;
}

/* Features */

/* Names only serve messages, so damage here is not worth a failure. */
static void read_event_names(struct pgo_perf_header *header, struct pgo_cursor in) {
    uint32_t count = pgo_cursor_u32(&in), attr_size = pgo_cursor_u32(&in);
    for (uint32_t i = 0; i < MIN(count, header->events.len); i++) {
        pgo_cursor_take(&in, attr_size);
        uint32_t id_count = pgo_cursor_u32(&in);
        struct pgo_cursor name = pgo_cursor_slice(&in, pgo_cursor_u32(&in));
        header->events.at[i].name = pgo_cursor_string(&name, NULL);
        pgo_cursor_take_array(&in, id_count, sizeof(uint64_t));
    }
}

struct pgo_error *pgo_perf_header_add_build_id(struct pgo_perf_header *header, struct pgo_perf_record entry) {
    pgo_cursor_u32(&entry.body); /* the machine, in a recording of guests */
    const uint8_t *bytes = pgo_cursor_take(&entry.body, sizeof(struct pgo_build_id));
    uint8_t id_size = pgo_cursor_u32(&entry.body);
    const char *path = pgo_cursor_string(&entry.body, NULL);
    PGO_TRY(pgo_cursor_check(&entry.body, "the table of build ids"));
    if (pgo_perf_is_of_guest(entry.misc))
        return NULL;
    /* If perf found the kernel's image, it lists the kernel under that path. */
    if ((entry.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL && path[0] != '[' &&
        !strstr(path, ".ko"))
        path = PGO_KERNEL_PATH;

    struct pgo_build_id id = pgo_build_id_of(bytes, entry.misc & MISC_BUILD_ID_SIZE ? id_size : sizeof id);
    struct pgo_build_id *listed = g_hash_table_lookup(header->build_ids, path);
    if (!listed)
        g_hash_table_insert(header->build_ids, g_strdup(path), g_memdup2(&id, sizeof id));
    else if (!pgo_build_id_equal(listed, &id))
        *listed = (struct pgo_build_id){0};
    return NULL;
}

/* After the records comes one section for each bit of `features`. */
static struct pgo_error *read_features(struct pgo_perf_header *header, struct pgo_cursor file,
                                       uint64_t features) {
    struct pgo_cursor sections = file;
    sections.at = header->records.end;
    for (; features; features &= features - 1) {
        int feature = __builtin_ctzll(features);
        struct pgo_cursor section = read_section(file, &sections);
        if (section.failed)
            header->ending = PGO_PERF_CUT_AFTER_RECORDS;
        else if (feature == FEATURE_EVENT_NAMES)
            read_event_names(header, section);
        while (feature == FEATURE_BUILD_ID && pgo_cursor_remaining(&section))
            PGO_TRY(pgo_perf_header_add_build_id(header, pgo_perf_next_record(&section)));
    }
    return NULL;
}

/* The two kinds of header */

/* In a pipe, records of perf's own come first and stand in for the header. */
static struct pgo_error *read_pipe_header(struct pgo_perf_header *header, struct pgo_cursor in) {
    header->records = in;
    header->records_size = pgo_cursor_remaining(&in);
    header->ending = PGO_PERF_OPEN_ENDED;
    /* Some releases of perf name the events before they describe them. */
    struct pgo_cursor names = pgo_cursor_window(in, 0, 0);
    for (;;) {
        struct pgo_perf_record record = pgo_perf_next_record(&in);
        if (in.failed || record.type == PERF_RECORD_SAMPLE || pgo_perf_record_is_compressed(record.type))
            break;
        if (record.type == PGO_RECORD_ATTR)
            PGO_TRY(read_event_record(header, record.body));
        else if (record.type == PGO_RECORD_FEATURE && pgo_cursor_u64(&record.body) == FEATURE_EVENT_NAMES)
            names = record.body;
    }
    read_event_names(header, names);
    return NULL;
}

static struct pgo_error *read_file_header(struct pgo_perf_header *header, struct pgo_cursor file,
                                          struct pgo_cursor in) {
    uint64_t event_size = pgo_cursor_u64(&in);
    struct pgo_cursor events = read_section(file, &in);
    uint64_t records_offset = pgo_cursor_u64(&in);
    header->records_size = pgo_cursor_u64(&in);
    pgo_cursor_take(&in, SECTION_SIZE); /* event names, long unused */
    uint64_t features = pgo_cursor_u64(&in);
    PGO_TRY(pgo_cursor_check(&in, "the header"));
    PGO_TRY(read_event_table(header, file, events, event_size));
    header->has_sibling_files = features >> FEATURE_DIRECTORY & 1;

    header->records = file;
    pgo_cursor_take(&header->records, records_offset);
    PGO_TRY(pgo_cursor_check(&header->records, "the header"));
    if (header->records_size == 0) {
        header->ending = PGO_PERF_KILLED;
        header->records_size = pgo_cursor_remaining(&header->records);
    } else if (header->records_size > pgo_cursor_remaining(&header->records)) {
        header->ending = PGO_PERF_CUT_IN_RECORDS;
    } else {
        header->records.end = header->records.at + header->records_size;
        return read_features(header, file, features);
    }
    return NULL;
}

struct pgo_error *pgo_perf_header_init(struct pgo_perf_header *header, const struct pgo_file *file) {
    *header = (struct pgo_perf_header){
        .origin = {file->bytes, file->path, PGO_DAMAGED_RECORDING_REMEDY},
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    const struct pgo_cursor whole = pgo_cursor_over(&header->origin, file->size);
    struct pgo_cursor in = whole;
    pgo_cursor_u64(&in); /* the magic */
    bool is_pipe = pgo_cursor_u64(&in) == PIPE_HEADER_SIZE;
    PGO_TRY(is_pipe ? read_pipe_header(header, in) : read_file_header(header, whole, in));
    return settle_events(header);
}

void pgo_perf_header_deinit(struct pgo_perf_header *header) {
    PGO_FREE(header->events);
    PGO_FREE(header->ids);
    pgo_deferred_chains_deinit(&header->deferred);
    g_clear_pointer(&header->build_ids, g_hash_table_unref);
}
