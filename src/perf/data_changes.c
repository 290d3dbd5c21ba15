/* The records of perf.data that are not samples: changes to address spaces, and signs of what is missing. */
#include "perf/data.h"

#include "base/saturate.h"
#include "perf/unordered.h"

#include <inttypes.h>
#include <sys/mman.h>

enum { WORD = sizeof(uint64_t), MISC_DROPPED_BY_FILTER = 1 << 15 };

/* The word that is followed by `after` more bytes of the record. */
static uint64_t word_from_end(struct pgo_cursor body, size_t after) {
    pgo_cursor_take(&body, pgo_cursor_remaining(&body) - after - WORD);
    return pgo_cursor_u64(&body);
}

/* Records other than samples end with some of the fields of a sample. */
static uint64_t timestamp_of(const struct pgo_perf_header *header, struct pgo_cursor body) {
    const struct pgo_perf_event *event = header->events.at;
    const uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    if (header->layouts_differ) {
        uint64_t type = event->attr.sample_type;
        size_t after = type & PERF_SAMPLE_IDENTIFIER ? 0 : pgo_perf_size_of_fields(type, after_id);
        event = pgo_perf_event_with_id(header, word_from_end(body, after)) ?: event;
    }
    uint64_t time =
        word_from_end(body, pgo_perf_size_of_fields(event->attr.sample_type,
                                                    PERF_SAMPLE_ID | after_id | PERF_SAMPLE_IDENTIFIER));
    return time == UINT64_MAX ? 0 : time;
}

/* perf reads the build id of a path once, when it ends. That says little if several files had the path. */
static void note_file(struct pgo_perf_skim *skim, const struct pgo_change *change,
                      const struct pgo_mapping *mapping, uint64_t inode) {
    if (change->file == skim->files.len) {
        const char *name = change->pid == PGO_KERNEL_PID ? PGO_KERNEL_PATH : mapping->path.at;
        PGO_PUSH(skim->files, (struct pgo_perf_file){
                                  pgo_build_id_is_known(&mapping->build_id) ? NULL : g_strdup(name), inode});
    }
    uint64_t first_inode = skim->files.at[change->file].inode;
    skim->recording->files.at[change->file].is_doubtful |= inode && first_inode && inode != first_inode;
}

static void parse_mapping(struct pgo_perf_skim *skim, struct pgo_perf_record *record,
                          struct pgo_change *change) {
    struct pgo_cursor *in = &record->body;
    pgo_cursor_u32(in); /* the thread */
    change->window.start = pgo_cursor_u64(in);
    change->window.size = pgo_cursor_u64(in);
    change->window.file_offset = pgo_cursor_u64(in);

    struct pgo_mapping mapping = {.is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
    uint64_t inode = 0;
    if (record->type == PERF_RECORD_MMAP2) {
        skim->unlisted_processes += (record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) != 0;
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            uint8_t size = pgo_cursor_u32(in);
            const uint8_t *id = pgo_cursor_take(in, sizeof mapping.build_id);
            mapping.build_id = id ? pgo_build_id_of(id, size) : mapping.build_id;
        } else {
            pgo_cursor_u64(in); /* the device, which differs between containers of one image */
            inode = pgo_cursor_u64(in);
            pgo_cursor_u64(in); /* its generation */
        }
        /* Some tools that rewrite recordings leave the protection out. */
        uint32_t protection = pgo_cursor_u32(in);
        mapping.is_code &= protection == 0 || protection & PROT_EXEC;
        pgo_cursor_u32(in); /* the flags */
    }
    size_t path_len;
    mapping.path.at = pgo_cursor_string(in, &path_len);
    mapping.path.end = mapping.path.at + path_len;
    pgo_recording_describe_mapping(skim->recording, &mapping, change);
    if (change->file != PGO_NOT_CODE)
        note_file(skim, change, &mapping, inode);
}

static struct pgo_error *note_change(struct pgo_perf_skim *skim, struct pgo_perf_record record,
                                     uint64_t time_base) {
    if (pgo_perf_is_of_guest(record.misc))
        return NULL;
    struct pgo_change change = {.time = skim->header->is_timed
                                            ? timestamp_of(skim->header, record.body)
                                            : time_base + pgo_cursor_position(&record.body)};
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
        parse_mapping(skim, &record, &change);
    }
    if (matters)
        pgo_recording_add_change(skim->recording, change);
    return pgo_cursor_check(&record.body, "a record of a mapping or a process");
}

static bool is_known(uint32_t type) {
    return (type > 0 && type <= PGO_RECORD_LAST_OF_KERNEL) ||
           (type >= PGO_RECORD_FIRST_OF_PERF && type <= PGO_RECORD_LAST_OF_PERF);
}

struct pgo_error *pgo_perf_note_record(struct pgo_perf_skim *skim, struct pgo_perf_record record,
                                       uint64_t time_base) {
    switch (record.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
        return note_change(skim, record, time_base);
    case PGO_RECORD_BUILD_ID:
        return pgo_perf_header_add_build_id(skim->header, record);
    case PGO_RECORD_DEFERRED_CHAIN:
        return skim->header->defers_chains ? pgo_deferred_chains_add(&skim->header->deferred, record.body)
                                           : NULL;
    case PERF_RECORD_LOST:
        pgo_cursor_u64(&record.body); /* the event */
        pgo_accumulate(&skim->lost_records, pgo_cursor_u64(&record.body));
        return NULL;
    case PERF_RECORD_LOST_SAMPLES:
        if (!(record.misc & MISC_DROPPED_BY_FILTER))
            pgo_accumulate(&skim->lost_samples, pgo_cursor_u64(&record.body));
        return NULL;
    case PGO_RECORD_AUXTRACE:
        skim->has_hardware_trace = true;
        return NULL;
    default:
        skim->recording->gaps.unknown_records += !is_known(record.type);
        return NULL;
    }
}

void pgo_perf_skim_start(const struct pgo_perf_skim *skim) {
    PGO_FOREACH (event, skim->header->events) {
        const struct perf_event_attr *attr = &event->attr;
        /* With --call-graph dwarf, the chain holds only the kernel's frames. */
        PGO_PUSH(
            skim->recording->events,
            (struct pgo_event){g_strdup(event->name ?: ""), attr->sample_type & PERF_SAMPLE_BRANCH_STACK,
                               attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user});
    }
}

void pgo_perf_skim_settle(const struct pgo_perf_skim *skim) {
    struct pgo_recording *recording = skim->recording;
    if (skim->header->is_unordered)
        pgo_changes_allow_for_disorder(&recording->changes);
    pgo_recording_sort_changes(recording);
    pgo_deferred_chains_sort(&skim->header->deferred);
    for (uint32_t i = 0; i < skim->files.len; i++) {
        const char *name = skim->files.at[i].name;
        const struct pgo_build_id *listed = name ? g_hash_table_lookup(skim->header->build_ids, name) : NULL;
        if (listed)
            recording->files.at[i].build_id = *listed;
    }
}

static void note_events(const struct pgo_perf_skim *skim) {
    const char *odd_event = NULL;
    bool has_branches = false, is_sampled = false;
    PGO_FOREACH (event, skim->header->events) {
        const struct perf_event_attr *attr = &event->attr;
        has_branches |= (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0;
        is_sampled |= attr->sample_period != 0;
        if (!odd_event && !event->is_secondary && !pgo_perf_event_measures_work(event))
            odd_event = event->name;
    }
    if (skim->has_hardware_trace && !has_branches)
        pgo_recording_note(skim->recording,
                           "its hardware trace is not read: turn that into branch stacks with "
                           "`perf inject --itrace=i1000il64 --strip -i IN -o OUT`");
    else if (!is_sampled && !has_branches)
        pgo_recording_note(skim->recording, "its events were only counted, as by `perf stat record`: "
                                            "sample them with `pgokit record` or `perf record`");
    else if (odd_event && !has_branches)
        pgo_recording_note(skim->recording, "its samples are of %s, and are taken for a measure of time",
                           odd_event);
}

void pgo_perf_skim_note_gaps(const struct pgo_perf_skim *skim) {
    struct pgo_gaps *gaps = &skim->recording->gaps;
    note_events(skim);
    /* Since Linux 6.1, perf sums the losses up once more when it ends. */
    gaps->lost_records = MAX(skim->lost_records, skim->lost_samples);
    if (gaps->lost_records)
        pgo_recording_note(skim->recording,
                           "records lost while it was made: %" PRIu64
                           "; a larger buffer (-m) would keep them",
                           gaps->lost_records);
    if (skim->unlisted_processes)
        pgo_recording_note(skim->recording,
                           "processes whose mappings perf listed only in part: %" PRIu64
                           "; a longer --proc-map-timeout would keep their samples",
                           skim->unlisted_processes);
    if (gaps->unknown_records)
        pgo_recording_note(skim->recording, "records of unknown types skipped: %" PRIu64,
                           gaps->unknown_records);
}

void pgo_perf_skim_deinit(struct pgo_perf_skim *skim) {
    PGO_FOREACH (file, skim->files)
        g_free(file->name);
    PGO_FREE(skim->files);
}
