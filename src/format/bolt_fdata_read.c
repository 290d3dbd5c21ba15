/* Finding the end of a line first would cost as much as parsing it. So the text is cut after its last
 * newline, which then stops every scan. */
#include "format/bolt_fdata.h"
#include "format/scan.h"

enum { EVICTION_STEP = 1 << 21 };

struct reader {
    const struct pgo_file *file;
    struct pgo_bolt_profile *profile;
    struct pgo_bolt_function *function; /* of the last record, which is mostly that of the next too */
    struct pgo_text spelling;           /* of its name, and the space after it */
    pgo_bolt_branches branches;         /* its latest, which go to the arena at their final size */
    struct pgo_buffer unescaped;
};

static void reader_deinit(struct reader *reader) {
    PGO_FREE(reader->branches);
    pgo_buffer_deinit(&reader->unescaped);
}

static struct pgo_error *expected(const struct reader *reader, struct pgo_text rest, const char *field) {
    const char *place = rest.at;
    pgo_text_skip_blanks(&rest);
    return pgo_error_advise(
        pgo_text_error(reader->file, place,
                       *rest.at == '\n' ? "the record is cut short: it ends before %s" : "expected %s",
                       field),
        "copy or make the file again, or remove this line");
}

/* Steps over the blanks after a field. Fails if the field goes on instead. */
static bool end_field(struct pgo_text *text) {
    if (G_LIKELY(text->at[0] == ' ' && (uint8_t)text->at[1] > ' ')) {
        text->at++;
        return true;
    }
    const char *start = text->at;
    pgo_text_skip_blanks(text);
    return text->at > start || *start == '\n';
}

static bool take_number(struct pgo_text *text, bool parse(struct pgo_text *, uint64_t *), uint64_t *ret) {
    struct pgo_text rest = *text;
    if (G_UNLIKELY(!parse(&rest, ret) || !end_field(&rest)))
        return false;
    *text = rest;
    return true;
}

/* The name that `text` starts with. */
static const struct pgo_name *scan_name(struct reader *reader, struct pgo_text text, const char **end) {
    const char *start = text.at;
    const char *at = pgo_find_either(text, ' ', '\n');
    if (!memchr(start, '\\', at - start)) {
        *end = at;
        return pgo_names_intern(reader->profile->names, start, at - start);
    }
    reader->unescaped.len = 0;
    for (at = start; *at != ' ' && *at != '\n'; at++) {
        at += at[0] == '\\' && at[1] != '\n';
        pgo_buffer_bytes(&reader->unescaped, at, 1);
    }
    *end = at;
    return pgo_names_intern(reader->profile->names, reader->unescaped.at, reader->unescaped.len);
}

static const struct pgo_name *take_name(struct reader *reader, struct pgo_text *text) {
    const size_t len = pgo_text_len(reader->spelling);
    if (len && len < pgo_text_len(*text) && memcmp(text->at, reader->spelling.at, len) == 0) {
        text->at += len - 1;
        return reader->function->name;
    }
    const char *end;
    const struct pgo_name *name = scan_name(reader, *text, &end);
    text->at = end;
    return name;
}

/* NULL, or what was expected instead. */
static const char *take_place(struct reader *reader, struct pgo_text *text, unsigned first_kind,
                              struct pgo_text *spelling, struct pgo_bolt_place *ret) {
    unsigned kind = (unsigned)(*text->at - '0') - first_kind;
    struct pgo_text rest = {text->at + 1, text->end};
    if (kind >= PGO_FDATA_ACCESS || !end_field(&rest))
        return first_kind ? "a kind from 3 to 5" : "a kind from 0 to 2";
    *text = rest;
    if (*text->at == '\n')
        return "a name";
    ret->is_symbol = kind != PGO_FDATA_NO_SYMBOL;
    ret->name = take_name(reader, text);
    *spelling = (struct pgo_text){rest.at, text->at + 1};
    return end_field(text) && take_number(text, pgo_text_hex, &ret->offset) ? NULL : "a hexadecimal offset";
}

static void leave_function(struct reader *reader) {
    pgo_bolt_branches *branches = &reader->function->branches, more = reader->branches;
    if (more.len == 0)
        return;
    PGO_RESERVE_IN(&reader->profile->arena, *branches, (size_t)branches->len + more.len);
    memcpy(branches->at + branches->len, more.at, more.len * sizeof *more.at);
    branches->len += more.len;
    reader->branches.len = 0;
}

/* Steps to the record's newline. Returns NULL, or what was expected instead. */
static const char *take_record(struct reader *reader, struct pgo_text *text) {
    struct pgo_bolt_profile *profile = reader->profile;
    bool is_access = *text->at >= '0' + PGO_FDATA_ACCESS && *text->at < '0' + PGO_FDATA_KINDS;
    bool is_branch = !is_access && profile->header.has_branches;
    unsigned first_kind = is_access ? PGO_FDATA_ACCESS : 0;
    struct pgo_bolt_place from;
    const char *missing = take_place(reader, text, first_kind, &reader->spelling, &from);
    if (missing)
        return missing;
    if (!reader->function || reader->function->name != from.name ||
        reader->function->is_symbol != from.is_symbol) {
        if (reader->function)
            leave_function(reader);
        reader->function = pgo_bolt_profile_function(profile, from.name, from.is_symbol);
    }

    /* Filled in place: a copy would wait for the stores of its parts. */
    PGO_RESERVE(reader->branches, (size_t)reader->branches.len + 1);
    struct pgo_bolt_branch *record = &reader->branches.at[reader->branches.len];
    *record = (struct pgo_bolt_branch){.from = from.offset};
    if ((is_access || is_branch) &&
        (missing = take_place(reader, text, first_kind, &(struct pgo_text){0}, &record->to)))
        return missing;
    if (is_branch && !take_number(text, pgo_text_decimal, &record->mispredicts))
        return "the mispredictions, from 0 to 2^64 - 1";
    if (!take_number(text, pgo_text_decimal, &record->count))
        return "a count from 0 to 2^64 - 1";

    if (is_branch)
        reader->branches.len++;
    else if (is_access)
        PGO_PUSH_IN(&profile->arena, reader->function->accesses, *record);
    else
        PGO_PUSH_IN(&profile->arena, reader->function->samples,
                    (struct pgo_bolt_sample){record->from, record->count});
    return *text->at == '\n' ? NULL : "the end of the line after the count";
}

static bool read_header(struct pgo_bolt_profile *profile, struct pgo_text line) {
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

/* With all steps inlined, the text stays in registers. */
__attribute__((flatten)) static struct pgo_error *read_records(struct reader *reader, struct pgo_text text) {
    for (size_t evicted = 0; text.at < text.end; text.at++) {
        pgo_text_skip_blanks(&text);
        if (*text.at == '\n')
            continue;
        const char *missing = take_record(reader, &text);
        if (missing)
            return expected(reader, text, missing);
        pgo_evict_up_to(reader->file, text.at, EVICTION_STEP, &evicted);
    }
    if (reader->function)
        leave_function(reader);
    return NULL;
}

struct pgo_error *pgo_fdata_read(const struct pgo_file *file, struct pgo_text text,
                                 struct pgo_bolt_profile *profile) {
    PGO_TRY(pgo_check_line_ends(file, text));
    const char *newline = memrchr(text.at, '\n', pgo_text_len(text));
    struct pgo_text unfinished = {newline ? newline + 1 : text.at, text.end}, line;
    text.end = unfinished.at;
    for (struct pgo_text rest = text; pgo_text_next_line(&rest, &line) && read_header(profile, line);)
        text = rest;
    PGO_GUARD(reader_deinit) struct reader reader = {.file = file, .profile = profile};
    PGO_TRY(read_records(&reader, text));
    return pgo_text_next_line(&unfinished, &line) ? pgo_bolt_unfinished_line(file) : NULL;
}
