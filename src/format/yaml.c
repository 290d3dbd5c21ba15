#include "format/yaml.h"

#include "format/scan.h"

#include <inttypes.h>

enum { MAX_DEPTH = 16, EVICTION_STEP = 1 << 18 };

void pgo_yaml_fail(struct pgo_yaml *yaml, size_t line, const char *format, ...) {
    if (yaml->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    yaml->error = pgo_error_advise(pgo_error_create("%s:%zu: %s", yaml->file->path, line, cause),
                                   "copy or make the file again, or correct that line");
    yaml->next = (struct pgo_yaml_event){.type = YAML_NO_EVENT};
}

size_t pgo_yaml_line(const struct pgo_yaml *yaml) {
    return yaml->parsed.start_mark.line + 1;
}

static int feed(void *context, unsigned char *buffer, size_t room, size_t *size) {
    struct pgo_text *unread = context;
    *size = MIN(room, pgo_text_len(*unread));
    memcpy(buffer, unread->at, *size);
    unread->at += *size;
    return true;
}

static void parse(struct pgo_yaml *yaml) {
    yaml_event_delete(&yaml->parsed);
    const yaml_parser_t *parser = &yaml->parser;
    if (!yaml_parser_parse(&yaml->parser, &yaml->parsed)) {
        bool is_at_end = parser->eof && parser->unread <= 1;
        pgo_yaml_fail(yaml,
                      (parser->error == YAML_READER_ERROR ? parser->mark : parser->problem_mark).line + 1,
                      "%s: %s", is_at_end ? "the file is cut short" : "this is not YAML", parser->problem);
        return;
    }
    yaml->next = (struct pgo_yaml_event){.type = yaml->parsed.type};
    if (yaml->parsed.type == YAML_SCALAR_EVENT) {
        const char *value = (const char *)yaml->parsed.data.scalar.value;
        yaml->next.scalar = (struct pgo_text){value, value + yaml->parsed.data.scalar.length};
    }
}

static inline void advance(struct pgo_yaml *yaml) {
    if (yaml->next.type == YAML_NO_EVENT)
        return;
    if (yaml->is_quick)
        pgo_yaml_scan(&yaml->scanner, &yaml->next);
    else
        parse(yaml);
}

static bool skip(struct pgo_yaml *yaml, yaml_event_type_t type) {
    if (yaml->next.type != type)
        return false;
    advance(yaml);
    return true;
}

static void expect(struct pgo_yaml *yaml, yaml_event_type_t type, const char *what) {
    if (!skip(yaml, type))
        pgo_yaml_fail(yaml, pgo_yaml_line(yaml), "expected %s", what);
}

void pgo_yaml_init(struct pgo_yaml *yaml, const struct pgo_file *file, struct pgo_text text, bool quick) {
    *yaml = (struct pgo_yaml){.file = file, .is_quick = quick};
    pgo_yaml_scanner_init(&yaml->scanner, text);
    if (quick) {
        pgo_yaml_scan(&yaml->scanner, &yaml->next);
        return;
    }
    if (!yaml_parser_initialize(&yaml->parser))
        g_error("out of memory");
    yaml_parser_set_input(&yaml->parser, feed, &yaml->scanner.rest);
    parse(yaml);
    skip(yaml, YAML_STREAM_START_EVENT);
    expect(yaml, YAML_DOCUMENT_START_EVENT, "a document");
}

struct pgo_error *pgo_yaml_finish(struct pgo_yaml *yaml) {
    skip(yaml, YAML_DOCUMENT_END_EVENT);
    expect(yaml, YAML_STREAM_END_EVENT, "the end of the file, which holds one profile");
    yaml_event_delete(&yaml->parsed);
    yaml_parser_delete(&yaml->parser);
    pgo_buffer_deinit(&yaml->scalar);
    return yaml->error;
}

const char *pgo_yaml_string(struct pgo_yaml *yaml) {
    struct pgo_text text = yaml->next.scalar;
    yaml->scalar.len = 0;
    pgo_buffer_bytes(&yaml->scalar, text.at, pgo_text_len(text));
    pgo_buffer_bytes(&yaml->scalar, "", 1);
    expect(yaml, YAML_SCALAR_EVENT, "a word");
    return yaml->scalar.at;
}

/* Keys are short, so memcmp() would cost more than it saves. */
static bool is_word(struct pgo_text text, const char *word) {
    for (; *word && text.at < text.end && *text.at == *word; word++)
        text.at++;
    return !*word && text.at == text.end;
}

unsigned pgo_yaml_find(struct pgo_yaml *yaml, const char *const *words) {
    unsigned index = 0;
    while (words[index] && !is_word(yaml->next.scalar, words[index]))
        index++;
    if (words[index])
        advance(yaml);
    return index;
}

uint64_t pgo_yaml_number(struct pgo_yaml *yaml, uint64_t max) {
    struct pgo_text text = yaml->next.scalar;
    uint64_t value = 0;
    bool is_number = pgo_text_skip(&text, "0x") || pgo_text_skip(&text, "0X")
                         ? pgo_text_hex(&text, &value)
                         : pgo_text_decimal(&text, &value);
    if (!is_number || text.at < text.end || value > max)
        pgo_yaml_fail(yaml, pgo_yaml_line(yaml), "expected a whole number from 0 to %" PRIu64, max);
    advance(yaml);
    return yaml->error ? 0 : value;
}

void pgo_yaml_mapping(struct pgo_yaml *yaml) {
    expect(yaml, YAML_MAPPING_START_EVENT, "keys with values");
}

bool pgo_yaml_has_key(struct pgo_yaml *yaml) {
    return !yaml->error && !skip(yaml, YAML_MAPPING_END_EVENT);
}

bool pgo_yaml_sequence(struct pgo_yaml *yaml) {
    if (yaml->next.type == YAML_SCALAR_EVENT && pgo_text_len(yaml->next.scalar) == 0)
        return !skip(yaml, YAML_SCALAR_EVENT);
    expect(yaml, YAML_SEQUENCE_START_EVENT, "a list");
    return true;
}

bool pgo_yaml_has_item(struct pgo_yaml *yaml) {
    pgo_evict_up_to(yaml->file, yaml->scanner.rest.at, EVICTION_STEP, &yaml->evicted);
    return !yaml->error && !skip(yaml, YAML_SEQUENCE_END_EVENT);
}

static void copy(struct pgo_yaml *yaml, struct pgo_buffer *out, int depth) {
    const char *separator = " ";
    if (depth > MAX_DEPTH) {
        pgo_yaml_fail(yaml, pgo_yaml_line(yaml), "values nest more than %d deep", MAX_DEPTH);
    } else if (skip(yaml, YAML_SEQUENCE_START_EVENT)) {
        for (pgo_buffer_string(out, "["); pgo_yaml_has_item(yaml); separator = ", ") {
            pgo_buffer_string(out, separator);
            copy(yaml, out, depth + 1);
        }
        pgo_buffer_string(out, " ]");
    } else if (skip(yaml, YAML_MAPPING_START_EVENT)) {
        pgo_buffer_string(out, "{");
        for (; pgo_yaml_has_key(yaml); separator = ", ") {
            if (pgo_text_len(yaml->next.scalar) > PGO_YAML_LONGEST_KEY)
                pgo_yaml_fail(yaml, pgo_yaml_line(yaml), "a key has more than %d bytes",
                              PGO_YAML_LONGEST_KEY);
            pgo_buffer_string(out, separator);
            pgo_yaml_put_string(out, pgo_yaml_string(yaml));
            pgo_buffer_string(out, ": ");
            copy(yaml, out, depth + 1);
        }
        pgo_buffer_string(out, " }");
    } else {
        pgo_yaml_put_string(out, pgo_yaml_string(yaml));
    }
}

void pgo_yaml_copy(struct pgo_yaml *yaml, struct pgo_buffer *out) {
    copy(yaml, out, 0);
}

static bool is_plain(const char *text) {
    if (!g_ascii_isalnum(*text) && *text != '_')
        return false;
    for (; *text; text++)
        if (!g_ascii_isalnum(*text) && !strchr("_.- ", *text))
            return false;
    return text[-1] != ' ';
}

static bool is_printable(const char *text) {
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

static void put_escaped(struct pgo_buffer *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    pgo_buffer_string(out, "\"");
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        char escape[sizeof "\\U0010FFFF"] = {*at};
        if (!g_ascii_isprint(*at) || *at == '"' || *at == '\\')
            g_snprintf(escape, sizeof escape, "\\U%08X", g_utf8_get_char(at));
        pgo_buffer_string(out, escape);
    }
    pgo_buffer_string(out, "\"");
}

void pgo_yaml_put_string(struct pgo_buffer *out, const char *text) {
    if (is_plain(text)) {
        pgo_buffer_string(out, text);
    } else if (is_printable(text)) {
        pgo_buffer_string(out, "'");
        for (; *text; text++)
            pgo_buffer_bytes(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
        pgo_buffer_string(out, "'");
    } else {
        put_escaped(out, text);
    }
}
