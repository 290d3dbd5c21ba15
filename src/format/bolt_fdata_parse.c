#include "format/bolt_fdata.h"
#include "format/scan.h"

static bool parse_header(struct pgo_text line, struct pgo_bolt_profile *profile) {
    struct pgo_bolt_header *header = &profile->header;
    pgo_text_skip_blanks(&line);
    if (pgo_text_skip(&line, "boltedcollection"))
        return header->is_translated = line.at == line.end;
    if (!pgo_text_skip(&line, "no_lbr") || (line.at < line.end && !pgo_is_blank(*line.at)))
        return false;
    pgo_text_skip_blanks(&line);
    g_autofree char *events = g_strndup(line.at, pgo_text_len(line));
    header->events = pgo_bolt_string(&profile->arena, g_strchomp(events));
    header->has_branches = false;
    return true;
}

void pgo_fdata_parse_headers(struct pgo_text *text, struct pgo_bolt_profile *profile) {
    for (struct pgo_text rest = *text, line; pgo_text_next_line(&rest, &line) && parse_header(line, profile);)
        *text = rest;
}

/* Steps over the blanks after a field. Fails if the field goes on instead. */
static inline bool end_field(struct pgo_text *text) {
    const char *start = text->at;
    pgo_text_skip_blanks(text);
    return text->at > start || start == text->end;
}

static inline bool take_number(struct pgo_text *text, bool parse(struct pgo_text *, uint64_t *),
                               uint64_t *ret) {
    struct pgo_text rest = *text;
    if (!parse(&rest, ret) || !end_field(&rest))
        return false;
    *text = rest;
    return true;
}

static const struct pgo_name *take_escaped_name(struct pgo_names *names, struct pgo_text *text) {
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer name = {0};
    for (; text->at < text->end && *text->at != ' '; text->at++) {
        text->at += *text->at == '\\' && text->at + 1 < text->end;
        pgo_buffer_bytes(&name, text->at, 1);
    }
    return pgo_names_intern(names, name.at, name.len);
}

static const struct pgo_name *take_name(const struct pgo_fdata_parser *parser, struct pgo_text *text) {
    const size_t known_len = pgo_text_len(parser->spelling);
    if (known_len && known_len < pgo_text_len(*text) &&
        memcmp(text->at, parser->spelling.at, known_len) == 0) {
        text->at += known_len - 1;
        return parser->function;
    }
    const char *start = text->at, *end = pgo_find_either(*text, ' ', '\\');
    if (end < text->end && *end == '\\')
        return take_escaped_name(parser->names, text);
    text->at = end;
    return pgo_names_intern(parser->names, start, end - start);
}

/* NULL, or what was expected instead. */
static inline const char *take_place(const struct pgo_fdata_parser *parser, struct pgo_text *text,
                                     unsigned first_kind, struct pgo_text *spelling,
                                     struct pgo_bolt_place *ret) {
    unsigned kind = text->at < text->end ? (unsigned)(*text->at - '0') - first_kind : PGO_FDATA_KINDS;
    struct pgo_text rest = {text->at + 1, text->end};
    if (kind >= PGO_FDATA_ACCESS || !end_field(&rest))
        return first_kind ? "a kind from 3 to 5" : "a kind from 0 to 2";
    *text = rest;
    if (text->at == text->end)
        return "a name";
    ret->is_symbol = kind != PGO_FDATA_NO_SYMBOL;
    ret->name = take_name(parser, text);
    *spelling = (struct pgo_text){rest.at, text->at + 1};
    return end_field(text) && take_number(text, pgo_text_hex, &ret->offset) ? NULL : "a hexadecimal offset";
}

/* NULL, or what was expected instead. */
static const char *take_record(struct pgo_fdata_parser *parser, struct pgo_text *text,
                               struct pgo_fdata_record *ret) {
    enum pgo_fdata_shape shape = pgo_fdata_shape_of(*text, parser->has_branches);
    unsigned first_kind = shape == PGO_FDATA_OF_ACCESS ? PGO_FDATA_ACCESS : 0;
    const char *missing = take_place(parser, text, first_kind, &parser->spelling, &ret->from);
    parser->function = ret->from.name;
    if (!missing && shape != PGO_FDATA_OF_SAMPLE)
        missing = take_place(parser, text, first_kind, &(struct pgo_text){0}, &ret->to);
    if (missing)
        return missing;
    if (shape == PGO_FDATA_OF_BRANCH && !take_number(text, pgo_text_decimal, &ret->mispredicts))
        return "the mispredictions, from 0 to 2^64 - 1";
    if (!take_number(text, pgo_text_decimal, &ret->count))
        return "a count from 0 to 2^64 - 1";
    return text->at == text->end ? NULL : "the end of the line after the count";
}

struct pgo_error *pgo_fdata_parse_record(struct pgo_fdata_parser *parser, struct pgo_text line,
                                         struct pgo_fdata_record *ret) {
    *ret = (struct pgo_fdata_record){0};
    const char *missing = take_record(parser, &line, ret);
    if (!missing)
        return NULL;
    return pgo_error_advise(
        pgo_text_error(parser->file, line.at,
                       line.at == line.end ? "the record is cut short: it ends before %s" : "expected %s",
                       missing),
        "copy or make the file again, or remove this line");
}
