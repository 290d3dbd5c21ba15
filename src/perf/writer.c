/* The layout is that of tools/perf/Documentation/perf.data-file-format.txt in Linux, and of
 * perf_event_open(2). */
#include "perf/writer.h"

#include "base/buffer.h"
#include "base/output.h"

#include <limits.h>
#include <sys/mman.h>

enum {
    RECORD_FINISHED_ROUND = 68,
    FEATURE_BUILD_ID = 2,
    FEATURE_ARCH = 6,
    FEATURE_BRANCH_STACK = 15,
    MISC_BUILD_ID_SIZE = 1 << 15,
    DRAIN_SIZE = 256 << 10,
};

struct section {
    uint64_t offset, size;
};

struct file_start {
    struct {
        char magic[8];
        uint64_t size, event_size;
        struct section events, data, unused;
        uint64_t features[4];
    } header;
    struct {
        /* Later fields are all zero here, and an older perf refuses a size that it does not know. */
        uint8_t attributes[PERF_ATTR_SIZE_VER5];
        struct section ids;
    } event;
};

struct pgo_perf_writer {
    struct pgo_output *output;
    struct perf_event_attr attributes;
    struct pgo_buffer pending;
    uint64_t written, time;
    struct pgo_buffer build_ids; /* the section */
    GHashTable *listed;          /* the build id and path of each of its entries */
};

struct pgo_error *pgo_perf_writer_create(const char *path, uint64_t period, bool call_chains,
                                         struct pgo_perf_writer **ret) {
    PGO_OWNED(pgo_perf_writer) *writer = g_new0(struct pgo_perf_writer, 1);
    writer->listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    writer->attributes = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER5,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_BRANCH_STACK |
                       (call_chains ? PERF_SAMPLE_CALLCHAIN : 0),
        .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .sample_id_all = 1,
    };
    PGO_TRY(pgo_output_create_recording(path, &writer->output));
    /* Finds out now, and not after the run, if the output is a pipe. */
    const struct file_start blank = {0};
    PGO_TRY(pgo_output_rewrite(writer->output, 0, &blank, sizeof blank));
    pgo_buffer_bytes(&writer->pending, &blank, sizeof blank);
    *ret = g_steal_pointer(&writer);
    return NULL;
}

void pgo_perf_writer_destroy(struct pgo_perf_writer *writer) {
    if (!writer)
        return;
    pgo_output_destroy(writer->output);
    pgo_buffer_deinit(&writer->pending);
    pgo_buffer_deinit(&writer->build_ids);
    g_hash_table_unref(writer->listed);
    g_free(writer);
}

/* Records */

#define PUT(buffer, value) pgo_buffer_bytes(buffer, &(value), sizeof(value))

static size_t begin_record(struct pgo_buffer *out, uint32_t type, uint16_t misc) {
    const struct perf_event_header header = {type, misc, sizeof header};
    PUT(out, header);
    return out->len - sizeof header;
}

static void end_record(struct pgo_buffer *out, size_t start) {
    uint16_t size = out->len - start;
    memcpy(out->at + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

/* With at least one NUL, and a multiple of 8 bytes. */
static void put_padded(struct pgo_buffer *out, const char *text) {
    static const char zeros[8];
    size_t len = strnlen(text, PATH_MAX - 1);
    pgo_buffer_bytes(out, text, len);
    pgo_buffer_bytes(out, zeros, sizeof zeros - len % sizeof zeros);
}

/* No two records share a time, because readers sort by it. */
static void put_task_and_time(struct pgo_perf_writer *writer, struct pgo_perf_task task) {
    uint64_t now = g_get_monotonic_time() * 1000;
    writer->time = MAX(writer->time + 1, now);
    PUT(&writer->pending, task);
    PUT(&writer->pending, writer->time);
}

void pgo_perf_write_name(struct pgo_perf_writer *writer, struct pgo_perf_task task, const char *name,
                         bool is_exec) {
    struct pgo_buffer *out = &writer->pending;
    size_t start = begin_record(out, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    PUT(out, task);
    put_padded(out, name);
    put_task_and_time(writer, task);
    end_record(out, start);
}

static void list_build_id(struct pgo_perf_writer *writer, const struct pgo_perf_mapping *mapping) {
    char *key = g_strconcat(pgo_build_id_text(&mapping->build_id).text, mapping->path, NULL);
    if (!g_hash_table_add(writer->listed, key))
        return;
    const struct {
        int32_t host_pid;
        struct pgo_build_id id;
        uint32_t id_size;
    } entry = {-1, mapping->build_id, mapping->build_id_size};
    size_t start = begin_record(&writer->build_ids, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
    PUT(&writer->build_ids, entry);
    put_padded(&writer->build_ids, mapping->path);
    end_record(&writer->build_ids, start);
}

/* The build id goes in the record too, since one path may hold several builds in turn. */
void pgo_perf_write_mapping(struct pgo_perf_writer *writer, struct pgo_perf_task task,
                            const struct pgo_perf_mapping *mapping) {
    const struct {
        struct pgo_perf_task task;
        uint64_t start, size, file_offset;
        uint32_t id_size;
        struct pgo_build_id id;
        uint32_t protection, flags;
    } body = {
        .task = task,
        .start = mapping->start,
        .size = mapping->end - mapping->start,
        .file_offset = mapping->file_offset,
        .id_size = mapping->build_id_size,
        .id = mapping->build_id,
        .protection = PROT_READ | PROT_EXEC,
        .flags = MAP_PRIVATE,
    };
    struct pgo_buffer *out = &writer->pending;
    size_t start = begin_record(out, PERF_RECORD_MMAP2,
                                PERF_RECORD_MISC_USER | (body.id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
    PUT(out, body);
    put_padded(out, mapping->path);
    put_task_and_time(writer, task);
    end_record(out, start);
    if (body.id_size)
        list_build_id(writer, mapping);
}

void pgo_perf_write_sample(struct pgo_perf_writer *writer, struct pgo_perf_task task,
                           const struct pgo_perf_stacks *stacks) {
    g_assert(stacks->branch_count <= PGO_PERF_MAX_BRANCHES && stacks->return_count < PGO_PERF_MAX_FRAMES);
    struct pgo_buffer *out = &writer->pending;
    const uint64_t ip = stacks->branches[0].to;
    size_t start = begin_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    PUT(out, ip);
    put_task_and_time(writer, task);
    if (writer->attributes.sample_type & PERF_SAMPLE_CALLCHAIN) {
        const uint64_t lead[] = {2 + stacks->return_count, PERF_CONTEXT_USER, ip};
        PUT(out, lead);
        pgo_buffer_bytes(out, stacks->return_addresses, stacks->return_count * sizeof ip);
    }
    pgo_buffer_u64(out, stacks->branch_count);
    pgo_buffer_bytes(out, stacks->branches, stacks->branch_count * sizeof *stacks->branches);
    end_record(out, start);
}

/* The file */

static struct pgo_error *write_pending(struct pgo_perf_writer *writer) {
    size_t size = writer->pending.len;
    writer->pending.len = 0;
    writer->written += size;
    return pgo_output_write(writer->output, writer->pending.at, size);
}

struct pgo_error *pgo_perf_writer_drain(struct pgo_perf_writer *writer) {
    if (writer->pending.len < DRAIN_SIZE)
        return NULL;
    /* Without rounds, perf would hold the whole file in memory to sort it. */
    begin_record(&writer->pending, RECORD_FINISHED_ROUND, 0);
    return write_pending(writer);
}

static void put_features(struct pgo_perf_writer *writer, uint64_t data_end) {
    const struct {
        uint32_t size;
        char name[8];
    } arch = {sizeof arch.name, "x86_64"};
    struct section table[] = {{0, writer->build_ids.len}, {0, sizeof arch}, {0, 0}};
    uint64_t offset = data_end + sizeof table;
    for (size_t i = 0; i < G_N_ELEMENTS(table); offset += table[i++].size)
        table[i].offset = offset;
    PUT(&writer->pending, table);
    pgo_buffer_bytes(&writer->pending, writer->build_ids.at, writer->build_ids.len);
    PUT(&writer->pending, arch);
}

struct pgo_error *pgo_perf_writer_commit(struct pgo_perf_writer *writer, uint64_t *size) {
    /* Readers take a file with no record at all for one whose writer was killed. */
    begin_record(&writer->pending, RECORD_FINISHED_ROUND, 0);
    uint64_t data_end = writer->written + writer->pending.len;
    put_features(writer, data_end);
    PGO_TRY(write_pending(writer));
    *size = writer->written;

    struct file_start start = {
        .header.magic = {'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'},
        .header.size = sizeof start.header,
        .header.event_size = sizeof start.event,
        .header.events = {offsetof(struct file_start, event), sizeof start.event},
        .header.data = {sizeof start, data_end - sizeof start},
        .header.features = {1 << FEATURE_BUILD_ID | 1 << FEATURE_ARCH | 1 << FEATURE_BRANCH_STACK},
    };
    memcpy(start.event.attributes, &writer->attributes, sizeof start.event.attributes);
    PGO_TRY(pgo_output_rewrite(writer->output, 0, &start, sizeof start));
    return pgo_output_commit(writer->output);
}
