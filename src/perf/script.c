/* The text of `perf script --show-mmap-events -F [pid,]ip,brstack`, with any other fields beside those.
 *
 * A sample ends with its line of branches, "0xFROM/0xTO/..." each. Before that may come a line that holds
 * only a repeat count, as llvm-profgen's input allows, or a heading and a call chain indented by tabs.
 * perf prints in order of time, so a place in the file serves as a time. */
#include "base/text.h"
#include "perf/reader.h"

#define RECORD_MARK "PERF_RECORD_"
#define REMEDY "give perf.data itself, or the output of `perf script --show-mmap-events -F pid,ip,brstack`"

enum { BINARY_PROBE_SIZE = 4096 };

/* One more than the digit's value; 0 for other bytes. */
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

struct script {
    bool has_pids; /* lines start with a process or thread id, perhaps after the command's name */
};

/* Steps over a hexadecimal number, with or without "0x". */
static inline bool parse_hex(struct pgo_text *text, uint64_t *ret) {
    pgo_text_skip(text, "0x");
    const char *start = text->at, *at = start;
    uint64_t value = 0;
    for (unsigned digit; at < text->end && (digit = hex_digits[(uint8_t)*at]); at++)
        value = value * 16 + digit - 1;
    text->at = at;
    *ret = value;
    return at > start && at - start <= 16;
}

static inline void skip_word(struct pgo_text *text) {
    while (text->at < text->end && !pgo_is_blank(*text->at))
        text->at++;
    pgo_text_skip_blanks(text);
}

static bool parse_id(struct pgo_text *text, uint32_t *ret) {
    uint64_t id = UINT32_MAX; /* the kernel */
    bool found = pgo_text_skip(text, "-1") || pgo_text_decimal(text, &id);
    *ret = id;
    return found && id <= UINT32_MAX;
}

/* The first word that is "ID" or "PID/TID". */
static uint32_t find_pid(struct pgo_text text) {
    for (pgo_text_skip_blanks(&text); text.at < text.end; skip_word(&text)) {
        uint32_t pid;
        if (parse_id(&text, &pid) && (text.at == text.end || pgo_is_blank(*text.at) || *text.at == '/'))
            return pid;
    }
    return PGO_ANY_PID;
}

static size_t position_of(const struct pgo_recording *recording, const char *place) {
    return place - (const char *)recording->file.bytes;
}

static struct pgo_error *line_error(const struct pgo_recording *recording, const char *place,
                                    const char *cause) {
    return pgo_error_advise(pgo_text_error(&recording->file, place, "%s", cause), REMEDY);
}

/* Samples */

/* Steps over "0xFROM/", where perf may have put the file's name in brackets before the slash. */
static inline bool parse_source(struct pgo_text *text, uint64_t *ret) {
    if (!pgo_text_skip(text, "0x") || !parse_hex(text, ret))
        return false;
    return pgo_text_skip(text, "/") || (pgo_text_skip(text, "(") && pgo_text_skip_past(text, ")/"));
}

/* The first branch of `line`, or NULL if it has none or is not part of a sample. */
static const char *find_branches(struct pgo_text line) {
    for (pgo_text_skip_blanks(&line); line.at < line.end; skip_word(&line)) {
        struct pgo_text word = line;
        uint64_t ignored;
        if (parse_source(&word, &ignored))
            return line.at;
        if (pgo_text_skip(&line, RECORD_MARK) || *line.at == '#')
            break;
    }
    return NULL;
}

typedef PGO_VECTOR(struct pgo_branch) branch_vector;

static struct pgo_error *parse_branches(const struct pgo_recording *recording, struct pgo_text text,
                                        branch_vector *branches) {
    for (branches->len = 0; text.at < text.end; skip_word(&text)) {
        uint64_t from, to;
        /* Fields that perf prints after the branches, such as the instruction's bytes. */
        if (*text.at != '0')
            break;
        if (!parse_source(&text, &from) || !parse_hex(&text, &to))
            return line_error(recording, text.at, "a branch is not of the form 0xFROM/0xTO/...");
        if (position_of(recording, text.at) == recording->file.size)
            return line_error(recording, text.at, "the file is cut short in the middle of a branch");
        if (pgo_text_skip(&text, "("))
            pgo_text_skip_past(&text, ")");
        else if (text.at < text.end && *text.at != '/' && !pgo_is_blank(*text.at))
            return line_error(recording, text.at, "a branch's target is not a hexadecimal number");
        PGO_PUSH(*branches, (struct pgo_branch){.from = from, .to = to});
    }
    return NULL;
}

static bool is_beside_samples(struct pgo_text line) {
    bool is_frame = *line.at == '\t';
    pgo_text_skip_blanks(&line);
    return is_frame || *line.at == '#' || pgo_text_skip_past(&line, RECORD_MARK);
}

static bool parse_repeat_count(const struct script *script, struct pgo_text line, uint64_t *ret) {
    uint64_t count;
    if (script->has_pids || !pgo_text_decimal(&line, &count) || line.at != line.end || count > UINT32_MAX)
        return false;
    *ret = count;
    return true;
}

static struct pgo_error *read_samples(const struct pgo_recording *recording, size_t start, size_t end,
                                      pgo_sample_visitor *visit, void *context) {
    const struct script *script = recording->reader;
    const char *bytes = (const char *)recording->file.bytes;
    PGO_GUARD(g_autoptr_cleanup_generic_gfree) branch_vector branches = {0};
    const struct pgo_sample blank = {.pid = PGO_ANY_PID, .weight = 1};
    struct pgo_sample sample = blank;
    bool is_open = false; /* `sample` has had its heading */

    for (struct pgo_text rest = {bytes + start, bytes + end}, line; pgo_text_next_line(&rest, &line);) {
        const char *first_branch = find_branches(line);
        if (!first_branch && is_beside_samples(line))
            continue;
        struct pgo_text heading = {line.at, first_branch ?: line.end};
        pgo_text_skip_blanks(&heading);
        if (pgo_text_len(heading)) {
            if (is_open) {
                visit(context, &sample);
                sample = blank;
            }
            is_open = first_branch || !parse_repeat_count(script, line, &sample.weight);
            sample.pid = script->has_pids ? find_pid(heading) : PGO_ANY_PID;
        }
        if (!first_branch)
            continue;
        PGO_TRY(parse_branches(recording, (struct pgo_text){first_branch, line.end}, &branches));
        sample.time = position_of(recording, line.at);
        sample.branches = branches.at;
        sample.branch_count = branches.len;
        visit(context, &sample);
        sample = blank;
        is_open = false;
    }
    if (is_open)
        visit(context, &sample);
    return NULL;
}

/* Changes to address spaces */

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
static bool parse_mapping(struct pgo_recording *recording, struct pgo_text text, struct pgo_change *change) {
    struct pgo_window *window = &change->window;
    if (!parse_id(&text, &change->pid) || !pgo_text_skip_past(&text, ": [") ||
        !parse_hex(&text, &window->start) || !pgo_text_skip(&text, "(") || !parse_hex(&text, &window->size) ||
        !pgo_text_skip(&text, ") @ ") || !parse_hex(&text, &window->file_offset))
        return false;
    struct pgo_build_id build_id = parse_build_id(&text);
    if (!pgo_text_skip_past(&text, "]: "))
        return false;
    const char *protection = text.at;
    skip_word(&text);
    bool is_code = memchr(protection, 'x', text.at - protection);
    change->kind = PGO_CHANGE_MAP;
    change->file =
        is_code ? pgo_recording_file(recording, text.at, pgo_text_len(text), build_id) : PGO_NOT_CODE;
    return true;
}

/* "PID:TID):(PARENT:TID)" */
static bool parse_fork(struct pgo_text text, struct pgo_change *change) {
    change->kind = PGO_CHANGE_FORK;
    return parse_id(&text, &change->pid) && pgo_text_skip_past(&text, "):(") &&
           parse_id(&text, &change->parent);
}

/* "COMMAND:PID/TID" */
static bool parse_exec(struct pgo_text text, struct pgo_change *change) {
    change->kind = PGO_CHANGE_EXEC;
    const char *colon = memrchr(text.at, ':', pgo_text_len(text));
    return colon && parse_id(&(struct pgo_text){colon + 1, text.end}, &change->pid);
}

static struct pgo_error *note_change(struct pgo_recording *recording, struct pgo_text line) {
    struct script *script = recording->reader;
    struct pgo_change change = {.time = position_of(recording, line.at)};
    struct pgo_text text = line;
    pgo_text_skip_past(&text, RECORD_MARK);
    script->has_pids |= find_pid((struct pgo_text){line.at, text.at}) != PGO_ANY_PID;

    bool is_valid;
    if (pgo_text_skip(&text, "MMAP ") || pgo_text_skip(&text, "MMAP2 "))
        is_valid = parse_mapping(recording, text, &change);
    else if (pgo_text_skip(&text, "FORK("))
        is_valid = parse_fork(text, &change);
    else if (pgo_text_skip(&text, "COMM exec: "))
        is_valid = parse_exec(text, &change);
    else
        return NULL;
    if (!is_valid)
        return line_error(recording, line.at, "a record of a mapping or a process is cut short or damaged");
    if (change.kind != PGO_CHANGE_FORK || change.parent != change.pid)
        pgo_recording_add_change(recording, change);
    return NULL;
}

static struct pgo_error *note_changes(struct pgo_recording *recording, struct pgo_text chunk) {
    /* Of the mark's bytes, this one is rare in samples, and memchr() is far faster than memmem(). */
    for (const char *hit; (hit = memchr(chunk.at, '_', pgo_text_len(chunk)));) {
        const char *newline = memrchr(chunk.at, '\n', hit - chunk.at);
        chunk.at = newline ? newline + 1 : chunk.at;
        struct pgo_text line;
        if (pgo_text_next_line(&chunk, &line) && *line.at != '#' &&
            memmem(line.at, pgo_text_len(line), RECORD_MARK, strlen(RECORD_MARK)))
            PGO_TRY(note_change(recording, line));
    }
    return NULL;
}

/* A chunk ends after a line of branches, so that no sample is split. */
static const char *find_chunk_end(struct pgo_text rest) {
    struct pgo_text line;
    rest.at += MIN(pgo_text_len(rest), (size_t)PGO_CHUNK_SIZE);
    pgo_text_skip_past(&rest, "\n");
    while (pgo_text_next_line(&rest, &line) && !find_branches(line))
        continue;
    return rest.at;
}

struct pgo_error *pgo_perf_script_skim(struct pgo_recording *recording) {
    recording->reader = g_new0(struct script, 1);
    recording->destroy_reader = g_free;
    recording->read_samples = read_samples;
    struct pgo_text rest;
    PGO_TRY(pgo_text_of_file(&recording->file, &rest));
    if (memchr(rest.at, '\0', MIN(pgo_text_len(rest), (size_t)BINARY_PROBE_SIZE)))
        return pgo_error_advise(
            pgo_error_create("%s: not a recording: it is neither perf.data nor text", recording->file.path),
            REMEDY);

    pgo_recording_cut(recording, position_of(recording, rest.at));
    while (rest.at < rest.end) {
        struct pgo_text chunk = {rest.at, find_chunk_end(rest)};
        PGO_TRY(note_changes(recording, chunk));
        pgo_recording_cut(recording, position_of(recording, chunk.end));
        rest.at = chunk.end;
    }
    return NULL;
}
