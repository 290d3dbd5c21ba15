/* A sample ends with its line of branches, "0xFROM/0xTO/..." each. It starts with a heading, on that line or
 * above a call chain, or with a line that holds only a repeat count, as llvm-profgen's input allows. */
#include "perf/script.h"

/* perf pads an id to five columns or more, and puts a space between it and the command's name. */
enum { MIN_ID_FIELD = 6, ADDRESS_FIELD = 16 };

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
        heading->at = pgo_script_end_of_word(*heading);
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
        const struct pgo_script_thread *found = PGO_FIND_LAST(
            thread, script->threads, thread->tid < id || (thread->tid == id && thread->since <= time));
        if (found && found->tid == id)
            return found->pid;
    }
    return PGO_ANY_PID;
}

/* The field `ip` is the last that is padded to the width of an address. 0 if there is none. */
static uint64_t find_address(struct pgo_text heading) {
    uint64_t address = 0;
    while (heading.at < heading.end) {
        const char *field = heading.at;
        pgo_text_skip_blanks(&heading);
        uint64_t value;
        if (pgo_text_hex(&heading, &value) && heading.at == pgo_script_end_of_word(heading) &&
            heading.at - field >= ADDRESS_FIELD)
            address = value;
        heading.at = pgo_script_end_of_word(heading);
    }
    return address;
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

/* A line of a call chain: a tab, then an address, and no branches. */
static bool parse_frame(struct pgo_text line, uint64_t *ret) {
    if (!pgo_text_skip(&line, "\t"))
        return false;
    pgo_text_skip_blanks(&line);
    return pgo_text_hex(&line, ret) &&
           (line.at == line.end || (pgo_is_blank(*line.at) && !pgo_script_find_branches(line)));
}

/* Without headings, that is all that parts one chain from the next. One alone may be an editor's doing. */
static bool follows_two_empty_lines(const char *file_start, struct pgo_text line) {
    unsigned newlines = 0;
    for (const char *at = line.at; at > file_start && (at[-1] == '\n' || pgo_is_blank(at[-1])); at--)
        newlines += at[-1] == '\n';
    return newlines > 2;
}

bool pgo_script_is_heading(struct pgo_text line) {
    return !is_beside_samples(line) && !is_source_line(line);
}

/* Puts samples together from their lines. */
struct assembly {
    const struct pgo_script *script;
    pgo_sample_visitor *visit;
    void *context;
    struct pgo_sample sample;
    bool is_open; /* `sample` has had its heading, or a frame */
    pgo_chain chain;
    pgo_branches branches;
};

static const struct pgo_sample blank_sample = {.pid = PGO_ANY_PID, .weight = 1};

static void assembly_deinit(struct assembly *assembly) {
    PGO_FREE(assembly->chain);
    PGO_FREE(assembly->branches);
}

static void finish_sample(struct assembly *assembly) {
    struct pgo_sample *sample = &assembly->sample;
    if (assembly->chain.len && !assembly->script->has_offset_chains) {
        sample->chain = assembly->chain.at;
        sample->chain_len = assembly->chain.len;
        sample->ip = sample->chain[0].address;
    }
    assembly->visit(assembly->context, sample);
    *sample = blank_sample;
    assembly->is_open = false;
    assembly->chain.len = 0;
}

static void start_sample(struct assembly *assembly, struct pgo_text heading, uint64_t time) {
    const char *time_event = assembly->script->time_event;
    assembly->is_open = true;
    assembly->sample.time = time;
    assembly->sample.pid = find_process(assembly->script, heading, time);
    assembly->sample.ip = find_address(heading);
    assembly->sample.is_secondary = time_event && !pgo_text_skip_past(&heading, time_event);
}

struct pgo_error *pgo_script_read_samples(const struct pgo_recording *recording, size_t start, size_t end,
                                          pgo_sample_visitor *visit, void *context) {
    const struct pgo_script *script = recording->reader;
    const char *bytes = (const char *)recording->file.bytes;
    PGO_GUARD(assembly_deinit)
    struct assembly assembly = {.script = script, .visit = visit, .context = context, .sample = blank_sample};
    struct pgo_sample *sample = &assembly.sample;

    for (struct pgo_text rest = {bytes + start, bytes + end}, line; pgo_text_next_line(&rest, &line);) {
        size_t time = pgo_script_position(recording, line.at);
        uint64_t frame;
        if (parse_frame(line, &frame)) {
            if (assembly.chain.len && follows_two_empty_lines(bytes, line))
                finish_sample(&assembly);
            PGO_PUSH(assembly.chain, (struct pgo_frame_address){frame});
            assembly.is_open = true;
            sample->time = time;
            continue;
        }
        const char *first_branch = pgo_script_find_branches(line);
        if (!first_branch && is_beside_samples(line))
            continue;
        struct pgo_text heading = {line.at, first_branch ?: line.end};
        if (!is_blank(heading) && !(assembly.is_open && is_source_line(heading))) {
            if (assembly.is_open)
                finish_sample(&assembly);
            if (first_branch || !parse_repeat_count(script, line, rest, &sample->weight))
                start_sample(&assembly, heading, time);
        }
        if (!first_branch)
            continue;
        PGO_TRY(pgo_script_parse_branches(recording, (struct pgo_text){first_branch, line.end},
                                          &assembly.branches));
        sample->time = time;
        sample->is_secondary = false;
        sample->branches = assembly.branches.at;
        sample->branch_count = assembly.branches.len;
        finish_sample(&assembly);
    }
    if (assembly.is_open)
        finish_sample(&assembly);
    return NULL;
}
