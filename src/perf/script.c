/* Skims text for its records of mappings and processes, and cuts it into chunks. */
#include "perf/script.h"

enum { BINARY_PROBE_SIZE = 4096, MAX_SAMPLE_SIZE = 256 << 10 };

struct record {
    struct pgo_change change;
    uint32_t tid;
};

static bool parse_id(struct pgo_text *text, uint32_t *ret) {
    uint64_t id = UINT32_MAX; /* the kernel */
    bool found = pgo_text_skip(text, "-1") || pgo_text_decimal(text, &id);
    *ret = id;
    return found && id <= UINT32_MAX;
}

static bool parse_thread(struct pgo_text *text, const char *separator, struct record *record) {
    return parse_id(text, &record->change.pid) && pgo_text_skip(text, separator) &&
           parse_id(text, &record->tid);
}

/* perf prints zero without the prefix. */
static bool parse_hex(struct pgo_text *text, uint64_t *ret) {
    pgo_text_skip(text, "0x");
    return pgo_text_hex(text, ret);
}

/* "<BUILD-ID>", which stands in place of the device and inode if perf recorded it there. */
static struct pgo_build_id parse_build_id(struct pgo_text *text) {
    struct pgo_build_id id = {0};
    if (!pgo_text_skip(text, " <"))
        return id;
    for (size_t i = 0; i < 2 * sizeof id.bytes && text->at < text->end && g_ascii_isxdigit(*text->at); i++)
        id.bytes[i / 2] = id.bytes[i / 2] * 16 + g_ascii_xdigit_value(*text->at++);
    return id;
}

/* "PID/TID: [START(SIZE) @ OFFSET ...]: PROTECTION PATH" */
static bool parse_mapping(struct pgo_recording *recording, struct pgo_text text, struct record *record) {
    struct pgo_window *window = &record->change.window;
    if (!parse_thread(&text, "/", record) || !pgo_text_skip(&text, ": [") ||
        !parse_hex(&text, &window->start) || !pgo_text_skip(&text, "(") || !parse_hex(&text, &window->size) ||
        !pgo_text_skip(&text, ") @ ") || !parse_hex(&text, &window->file_offset))
        return false;
    struct pgo_build_id build_id = parse_build_id(&text);
    if (!pgo_text_skip_past(&text, "]: "))
        return false;
    const char *protection = text.at;
    if (!pgo_text_skip_past(&text, " "))
        text.at = text.end;
    const struct pgo_mapping mapping = {text, build_id,
                                        .is_code = memchr(protection, 'x', text.at - protection)};
    pgo_recording_describe_mapping(recording, &mapping, &record->change);
    return true;
}

/* "PID:TID):(PARENT:TID)" */
static bool parse_fork(struct pgo_text text, struct record *record) {
    record->change.kind = PGO_CHANGE_FORK;
    return parse_thread(&text, ":", record) && pgo_text_skip(&text, "):(") &&
           parse_id(&text, &record->change.parent);
}

/* ": COMMAND:PID/TID" */
static bool parse_name(struct pgo_text text, struct record *record) {
    record->change.kind = PGO_CHANGE_EXEC;
    const char *colon = memrchr(text.at, ':', pgo_text_len(text));
    return colon && parse_thread(&(struct pgo_text){colon + 1, text.end}, "/", record);
}

/* The records that perf makes up for running processes are headed by 0. */
static bool has_id_of(struct pgo_text heading, const struct record *record) {
    const char *line = heading.at;
    for (uint32_t id; pgo_script_next_id(line, &heading, &id);)
        if (id == 0 || id == record->change.pid || id == record->tid)
            return true;
    return false;
}

/* A heading may hold either id, and by default holds the thread's. */
static void note_thread(struct pgo_script *script, const struct record *record) {
    const struct pgo_change *change = &record->change;
    PGO_PUSH(script->threads, (struct pgo_script_thread){change->pid, change->pid, change->time});
    if (record->tid != change->pid)
        PGO_PUSH(script->threads, (struct pgo_script_thread){record->tid, change->pid, change->time});
}

static struct pgo_error *note_record(struct pgo_recording *recording, struct pgo_text line) {
    struct pgo_script *script = recording->reader;
    struct record record = {.change.time = pgo_script_position(recording, line.at)};
    struct pgo_text text = line;
    if (*line.at == '#' || *line.at == '|' || !pgo_text_skip_past(&text, PGO_RECORD_MARK))
        return NULL;
    struct pgo_text heading = {line.at, text.at};

    bool is_valid, matters = true;
    if (pgo_text_skip(&text, "MMAP ") || pgo_text_skip(&text, "MMAP2 ")) {
        is_valid = parse_mapping(recording, text, &record);
    } else if (pgo_text_skip(&text, "FORK(")) {
        is_valid = parse_fork(text, &record);
        matters = record.change.parent != record.change.pid; /* or else it is a new thread */
    } else if (pgo_text_skip(&text, "COMM")) {
        is_valid = parse_name(text, &record);
        matters = pgo_text_skip(&text, " exec");
    } else {
        return NULL;
    }
    if (!is_valid)
        return pgo_script_error(recording, line.at,
                                "a record of a mapping or a process is cut short or damaged");
    script->has_ids |= has_id_of(heading, &record);
    script->has_task_events |= record.change.kind != PGO_CHANGE_MAP;
    note_thread(script, &record);
    if (matters)
        pgo_recording_add_change(recording, record.change);
    return NULL;
}

/* A thread's search of one chunk, which is most of the skim. */
struct search {
    const struct pgo_recording *recording;
    PGO_VECTOR(struct pgo_text) lines; /* those that may be records */
};

static struct pgo_error *find_records(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct search *search = (struct search *)context + index;
    const struct pgo_file *file = &search->recording->file;
    const size_t *cut = &((const struct pgo_script *)search->recording->reader)->cuts.at[index];
    struct pgo_text chunk = {(const char *)file->bytes + cut[0], (const char *)file->bytes + cut[1]}, line;
    /* Of the mark's bytes, this one is rare in samples, and memchr() is far faster than memmem(). */
    for (const char *hit; (hit = memchr(chunk.at, '_', pgo_text_len(chunk)));) {
        const char *newline = memrchr(chunk.at, '\n', hit - chunk.at);
        chunk.at = newline ? newline + 1 : chunk.at;
        if (pgo_text_next_line(&chunk, &line) &&
            pgo_text_skip_past(&(struct pgo_text){line.at, line.end}, PGO_RECORD_MARK))
            PGO_PUSH(search->lines, line);
    }
    pgo_file_evict(file, cut[0], cut[1] - cut[0]);
    return NULL;
}

static struct pgo_error *note_records(struct pgo_recording *recording, const struct pgo_parallel *parallel) {
    const struct pgo_script *script = recording->reader;
    g_autofree struct search *searches = g_new(struct search, recording->chunk_count);
    for (size_t i = 0; i < recording->chunk_count; i++)
        searches[i] = (struct search){.recording = recording};
    struct pgo_error *error =
        pgo_parallel_for(parallel, NULL, recording->chunk_count, find_records, searches);
    for (size_t i = 0; i < recording->chunk_count; i++) {
        PGO_FOREACH (line, searches[i].lines)
            error = error ?: note_record(recording, *line);
        if (searches[i].lines.len)
            pgo_file_evict(&recording->file, script->cuts.at[i], script->cuts.at[i + 1] - script->cuts.at[i]);
        PGO_FREE(searches[i].lines);
    }
    return error;
}

/* A chunk ends after a line of branches or, if no more come soon, before a line that is a whole sample or
 * heads one. So no sample is split. */
static const char *find_chunk_end(struct pgo_text rest) {
    struct pgo_text line;
    rest.at += MIN(pgo_text_len(rest), (size_t)PGO_CHUNK_SIZE);
    pgo_text_skip_past(&rest, "\n");
    const char *start = rest.at;
    while (pgo_text_next_line(&rest, &line) && !pgo_script_find_branches(line))
        if (line.at - start > MAX_SAMPLE_SIZE && pgo_script_is_heading(line))
            return line.at;
    return rest.at;
}

/* Takes a last line without a newline off `text`, if what it says may be incomplete and so mislead. */
static void drop_torn_line(struct pgo_recording *recording, struct pgo_text *text) {
    const char *newline = memrchr(text->at, '\n', pgo_text_len(*text));
    struct pgo_text line = {newline ? newline + 1 : text->at, text->end}, record = line;
    bool is_record = pgo_text_skip_past(&record, PGO_RECORD_MARK) && !pgo_text_skip(&record, "EXIT");
    if (!is_record && !pgo_script_ends_in_branch(line))
        return;
    text->end = line.at;
    recording->gaps.whole_bytes = pgo_script_position(recording, line.at);
    pgo_recording_note_cut(recording);
}

static int by_id_then_time(const void *left, const void *right) {
    const struct pgo_script_thread *a = left, *b = right;
    return PGO_COMPARE(a->tid, b->tid) ?: PGO_COMPARE(a->since, b->since);
}

static void destroy_script(void *reader) {
    struct pgo_script *script = reader;
    PGO_FREE(script->threads);
    PGO_FREE(script->cuts);
    g_free(script);
}

static struct pgo_error *read_chunk(const struct pgo_recording *recording, size_t chunk,
                                    pgo_sample_visitor *visit, void *context) {
    const size_t *cut = &((const struct pgo_script *)recording->reader)->cuts.at[chunk];
    struct pgo_error *error = pgo_script_read_samples(recording, cut[0], cut[1], visit, context);
    pgo_file_evict(&recording->file, cut[0], cut[1] - cut[0]);
    return error;
}

struct pgo_error *pgo_perf_script_skim(struct pgo_recording *recording, const struct pgo_parallel *parallel) {
    struct pgo_script *script = recording->reader = g_new0(struct pgo_script, 1);
    recording->destroy_reader = destroy_script;
    recording->read_chunk = read_chunk;
    struct pgo_text rest;
    PGO_TRY(pgo_text_of_file(&recording->file, &rest));
    size_t probed = MIN(pgo_text_len(rest), (size_t)BINARY_PROBE_SIZE);
    if (memchr(rest.at, '\0', probed))
        return pgo_error_advise(
            pgo_error_create("%s: not a recording: it is neither perf.data nor text", recording->file.path),
            PGO_SCRIPT_REMEDY);

    if (memchr(rest.at, '\r', probed) && !memchr(rest.at, '\n', pgo_text_len(rest)))
        return pgo_error_advise(
            pgo_error_create("%s: its lines end with carriage returns alone", recording->file.path),
            "convert it with `tr '\\r' '\\n'`");
    recording->gaps.whole_bytes = recording->gaps.expected_bytes = recording->file.size;
    drop_torn_line(recording, &rest);

    PGO_PUSH(script->cuts, pgo_script_position(recording, rest.at));
    for (; rest.at < rest.end; recording->chunk_count++) {
        size_t start = pgo_script_position(recording, rest.at);
        rest.at = find_chunk_end(rest);
        PGO_PUSH(script->cuts, pgo_script_position(recording, rest.at));
        pgo_file_evict(&recording->file, start, pgo_script_position(recording, rest.at) - start);
    }
    PGO_TRY(note_records(recording, parallel));
    PGO_SORT(script->threads, by_id_then_time);
    recording->pids_are_exact = script->has_ids && script->has_task_events;
    return pgo_script_survey(recording);
}
