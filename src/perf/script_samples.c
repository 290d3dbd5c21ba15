/* A sample ends with its line of branches, "0xFROM/0xTO/..." each. It starts with a heading, on that line or
 * above a call chain, or with a line that holds only a repeat count, as llvm-profgen's input allows. */
#include "perf/script.h"

/* perf pads an id to five columns or more, and puts a space between it and the command's name. */
enum { MIN_ID_FIELD = 6 };

typedef PGO_VECTOR(struct pgo_branch) branch_vector;

static inline const char *end_of_word(struct pgo_text text) {
    while (text.at < text.end && !pgo_is_blank(*text.at))
        text.at++;
    return text.at;
}

static inline void skip_word(struct pgo_text *text) {
    text->at = end_of_word(*text);
    pgo_text_skip_blanks(text);
}

/* Branches */

/* Steps over "(FILE)", which perf's field `dso` puts between an address and its slash. */
static inline void skip_file_name(struct pgo_text *text) {
    if (!pgo_text_skip(text, "("))
        return;
    for (const char *at = text->at; (at = memchr(at, ')', text->end - at)); at++) {
        if (at + 1 < text->end && at[1] == '/') {
            text->at = at + 1;
            return;
        }
    }
}

static inline bool parse_address(struct pgo_text *text, uint64_t *ret) {
    if (!pgo_text_skip(text, "0x") || !pgo_script_hex(text, ret))
        return false;
    skip_file_name(text);
    return true;
}

const char *pgo_script_find_branches(struct pgo_text line) {
    for (pgo_text_skip_blanks(&line); line.at < line.end; skip_word(&line)) {
        struct pgo_text word = line;
        uint64_t ignored;
        if (parse_address(&word, &ignored) && pgo_text_skip(&word, "/"))
            return line.at;
        if (pgo_text_skip(&line, PGO_RECORD_MARK) || *line.at == '#')
            break;
    }
    return NULL;
}

/* Stops at the fields that perf prints after the branches, such as the instruction's bytes. */
static struct pgo_error *parse_branches(const struct pgo_recording *recording, struct pgo_text text,
                                        branch_vector *branches) {
    const char *file_end = (const char *)recording->file.bytes + recording->file.size;
    for (branches->len = 0; text.at < text.end && *text.at == '0'; skip_word(&text)) {
        uint64_t from, to;
        bool is_valid = parse_address(&text, &from) && pgo_text_skip(&text, "/") && parse_address(&text, &to);
        if (text.at == file_end)
            return pgo_script_error(recording, text.at, "the file is cut short in the middle of a branch");
        if (!is_valid || (text.at < text.end && *text.at != '/' && !pgo_is_blank(*text.at)))
            return pgo_script_error(recording, text.at, "a branch is not of the form 0xFROM/0xTO/...");
        PGO_PUSH(*branches, (struct pgo_branch){from, to, .flags = pgo_text_skip(&text, "/M")});
    }
    return NULL;
}

/* Headings */

static bool is_blank(struct pgo_text text) {
    pgo_text_skip_blanks(&text);
    return text.at == text.end;
}

bool pgo_script_next_id(const char *line, struct pgo_text *heading, uint32_t *ret) {
    while (heading->at < heading->end) {
        const char *field = heading->at;
        pgo_text_skip_blanks(heading);
        uint64_t id;
        bool is_number = pgo_text_decimal(heading, &id) && id <= UINT32_MAX &&
                         (heading->at == heading->end || pgo_is_blank(*heading->at) || *heading->at == '/');
        /* A number that is not padded is part of a name, as in "worker 1". */
        bool is_id = is_number && (field == line || heading->at - field >= MIN_ID_FIELD);
        heading->at = end_of_word(*heading);
        if (is_id) {
            *ret = id;
            return true;
        }
    }
    return false;
}

/* The process of the first id that the records know: a command's name may look like an id too. */
static uint32_t find_process(const struct pgo_script *script, struct pgo_text heading, uint64_t time) {
    const char *line = heading.at;
    for (uint32_t id; script->has_ids && pgo_script_next_id(line, &heading, &id);) {
        uint32_t after = PGO_PARTITION_POINT(
            thread, script->threads, thread->tid < id || (thread->tid == id && thread->since <= time));
        if (after && script->threads.at[after - 1].tid == id)
            return script->threads.at[after - 1].pid;
    }
    return PGO_ANY_PID;
}

/* A process id above a call chain is a lone number as well, but perf puts a space after it. */
static bool parse_repeat_count(const struct pgo_script *script, struct pgo_text line, struct pgo_text rest,
                               uint64_t *ret) {
    uint64_t count;
    if (script->has_ids || rest.at == rest.end || *line.end == ' ' || !pgo_text_decimal(&line, &count) ||
        line.at != line.end || count > UINT32_MAX)
        return false;
    *ret = count;
    return true;
}

/* Frames are indented by a tab, and the field `srccode` starts with a bar. */
static bool is_beside_samples(struct pgo_text line) {
    bool is_detail = *line.at == '\t' || *line.at == '|';
    pgo_text_skip_blanks(&line);
    return is_detail || *line.at == '#' || pgo_text_skip_past(&line, PGO_RECORD_MARK);
}

/* The field `srcline` breaks the line, and indents what follows by two spaces. */
static bool is_source_line(struct pgo_text heading) {
    uint32_t ignored;
    return pgo_text_skip(&heading, "  ") && heading.at < heading.end && *heading.at != ' ' &&
           !pgo_script_next_id(heading.at, &heading, &ignored);
}

/* A line of a call chain: a tab, then an address. */
static bool parse_frame(struct pgo_text line, uint64_t *ret) {
    if (!pgo_text_skip(&line, "\t"))
        return false;
    pgo_text_skip_blanks(&line);
    return pgo_script_hex(&line, ret) && (line.at == line.end || pgo_is_blank(*line.at));
}

struct pgo_error *pgo_script_read_samples(const struct pgo_recording *recording, size_t start, size_t end,
                                          pgo_sample_visitor *visit, void *context) {
    const struct pgo_script *script = recording->reader;
    const char *bytes = (const char *)recording->file.bytes;
    PGO_LOCAL(branch_vector, branches);
    PGO_LOCAL(pgo_chain, chain);
    const struct pgo_sample blank = {.pid = PGO_ANY_PID, .weight = 1};
    struct pgo_sample sample = blank;
    bool is_open = false; /* `sample` has had its heading */

    for (struct pgo_text rest = {bytes + start, bytes + end}, line; pgo_text_next_line(&rest, &line);) {
        const char *first_branch = pgo_script_find_branches(line);
        uint64_t frame;
        if (!first_branch && parse_frame(line, &frame)) {
            chain.len = sample.chain_len;
            PGO_PUSH(chain, (struct pgo_frame_address){frame});
            sample.chain = chain.at;
            sample.chain_len = chain.len;
            sample.ip = chain.at[0].address;
        }
        if (!first_branch && is_beside_samples(line))
            continue;
        size_t time = pgo_script_position(recording, line.at);
        struct pgo_text heading = {line.at, first_branch ?: line.end};
        if (!is_blank(heading) && !(is_open && is_source_line(heading))) {
            if (is_open) {
                visit(context, &sample);
                sample = blank;
            }
            is_open = first_branch || !parse_repeat_count(script, line, rest, &sample.weight);
            sample.pid = find_process(script, heading, time);
        }
        if (!first_branch)
            continue;
        PGO_TRY(parse_branches(recording, (struct pgo_text){first_branch, line.end}, &branches));
        sample.time = time;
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
