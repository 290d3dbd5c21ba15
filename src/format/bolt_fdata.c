/* fdata: a few optional headers, and then a record on each line. A place is `KIND NAME HEX-OFFSET`.
 *
 *     FROM TO MISPREDICTS COUNT      a branch
 *     PLACE COUNT                    a plain sample, after the header `no_lbr`
 *     INSTRUCTION DATA COUNT         a memory access; these come last, and have kinds of their own */
#include "format/bolt_codec.h"

/* A kind of 2 is a local symbol, which BOLT reads as any other. */
enum { NO_SYMBOL = 0, SYMBOL = 1, ACCESS = 3, LAST_KIND = ACCESS + 2 };

/* Reading */

/* Giving back pages of the file interrupts the other threads, so it is done in large steps. */
enum { EVICTION_STEP = 1 << 21 };

struct reader {
    const struct pgo_file *file;
    struct pgo_bolt_profile *profile;
    struct pgo_text line;               /* what is left of it */
    struct pgo_bolt_function *function; /* of the last record, which is mostly that of the next too */
    struct pgo_text spelling;           /* of its name, and the space after it */
    struct pgo_buffer unescaped;
};

static void reader_deinit(struct reader *reader) {
    pgo_buffer_deinit(&reader->unescaped);
}

static struct pgo_error *expected(const struct reader *reader, const char *field) {
    if (memchr(reader->line.at, '\r', pgo_text_len(reader->line)))
        return pgo_error_advise(pgo_text_error(reader->file, reader->line.at, "its lines end with CR alone"),
                                "convert it with `tr '\\r' '\\n'`");
    bool has_ended = reader->line.at == reader->line.end;
    return pgo_error_advise(
        pgo_text_error(reader->file, reader->line.at,
                       has_ended ? "the record is cut short: it ends before %s" : "expected %s", field),
        "copy or make the file again, or remove this line");
}

/* Steps over a number that `parse` reads, and the blanks after it. */
static inline bool take_number(struct pgo_text *line, bool parse(struct pgo_text *, uint64_t *),
                               uint64_t *ret) {
    struct pgo_text rest = *line;
    if (!parse(&rest, ret) || (rest.at < rest.end && !pgo_is_blank(*rest.at)))
        return false;
    pgo_text_skip_blanks(&rest);
    *line = rest;
    return true;
}

static const struct pgo_name *take_escaped_name(struct reader *reader) {
    struct pgo_text *line = &reader->line;
    for (reader->unescaped.len = 0; line->at < line->end && *line->at != ' '; line->at++) {
        line->at += *line->at == '\\' && line->at + 1 < line->end;
        pgo_buffer_bytes(&reader->unescaped, line->at, 1);
    }
    return pgo_names_intern(reader->profile->names, reader->unescaped.at, reader->unescaped.len);
}

static const struct pgo_name *take_name(struct reader *reader) {
    const char *start = reader->line.at;
    size_t len = (const char *)(memchr(start, ' ', pgo_text_len(reader->line)) ?: reader->line.end) - start;
    if (memchr(start, '\\', len))
        return take_escaped_name(reader);
    reader->line.at += len;
    return pgo_names_intern(reader->profile->names, start, len);
}

static bool skip_last_name(struct reader *reader) {
    const size_t len = pgo_text_len(reader->spelling);
    if (!len || len > pgo_text_len(reader->line) || memcmp(reader->line.at, reader->spelling.at, len) != 0)
        return false;
    reader->line.at += len - 1;
    return true;
}

static struct pgo_error *take_place(struct reader *reader, bool is_access, struct pgo_text *spelling,
                                    struct pgo_bolt_place *ret) {
    uint64_t kind;
    if (!take_number(&reader->line, pgo_text_decimal, &kind) || kind > LAST_KIND ||
        (kind >= ACCESS) != is_access)
        return expected(reader, is_access ? "a kind from 3 to 5" : "a kind from 0 to 2");
    if (reader->line.at == reader->line.end)
        return expected(reader, "a name");
    ret->is_symbol = kind % ACCESS != NO_SYMBOL;
    const char *start = reader->line.at;
    ret->name = skip_last_name(reader) ? reader->function->name : take_name(reader);
    *spelling = (struct pgo_text){start, reader->line.at + 1};
    pgo_text_skip_blanks(&reader->line);
    return take_number(&reader->line, pgo_text_hex, &ret->offset) ? NULL
                                                                  : expected(reader, "a hexadecimal offset");
}

static struct pgo_error *read_record(struct reader *reader) {
    struct pgo_bolt_profile *profile = reader->profile;
    bool is_access = *reader->line.at >= '0' + ACCESS && *reader->line.at <= '0' + LAST_KIND;
    bool is_branch = !is_access && profile->header.has_branches;
    struct pgo_bolt_place from = {0};
    struct pgo_bolt_branch record = {0};
    PGO_TRY(take_place(reader, is_access, &reader->spelling, &from));
    record.from = from.offset;
    if (!reader->function || reader->function->name != from.name ||
        reader->function->is_symbol != from.is_symbol)
        reader->function = pgo_bolt_profile_function(profile, from.name, from.is_symbol);
    if (is_access || is_branch)
        PGO_TRY(take_place(reader, is_access, &(struct pgo_text){0}, &record.to));
    if (is_branch && !take_number(&reader->line, pgo_text_decimal, &record.mispredicts))
        return expected(reader, "the mispredictions, from 0 to 2^64 - 1");
    if (!take_number(&reader->line, pgo_text_decimal, &record.count))
        return expected(reader, "a count from 0 to 2^64 - 1");
    if (reader->line.at < reader->line.end)
        return expected(reader, "the end of the line after the count");

    if (is_access)
        PGO_PUSH_IN(&profile->arena, reader->function->accesses, record);
    else if (is_branch)
        PGO_PUSH_IN(&profile->arena, reader->function->branches, record);
    else
        PGO_PUSH_IN(&profile->arena, reader->function->samples,
                    (struct pgo_bolt_sample){record.from, record.count});
    return NULL;
}

static bool read_header(struct reader *reader) {
    struct pgo_bolt_header *header = &reader->profile->header;
    struct pgo_text line = reader->line;
    if (pgo_text_skip(&line, "boltedcollection"))
        return header->is_translated = line.at == line.end;
    if (!pgo_text_skip(&line, "no_lbr") || (line.at < line.end && !pgo_is_blank(*line.at)))
        return false;
    pgo_text_skip_blanks(&line);
    g_autofree char *events = g_strndup(line.at, pgo_text_len(line));
    header->events = pgo_bolt_string(&reader->profile->arena, events);
    header->has_branches = false;
    return true;
}

struct pgo_error *pgo_fdata_read(const struct pgo_file *file, struct pgo_text text,
                                 struct pgo_bolt_profile *profile) {
    PGO_GUARD(reader_deinit) struct reader reader = {.file = file, .profile = profile};
    for (const char *resident = text.at; pgo_text_next_line(&text, &reader.line);) {
        pgo_text_skip_blanks(&reader.line);
        if (!reader.function && read_header(&reader))
            continue;
        PGO_TRY(read_record(&reader));
        if (reader.line.end == text.end)
            return pgo_bolt_unfinished_line(file);
        if (text.at - resident >= EVICTION_STEP) {
            pgo_file_evict(file, resident - (const char *)file->bytes, text.at - resident);
            resident = text.at;
        }
    }
    return NULL;
}

/* Writing */

static void put_place(struct pgo_buffer *out, int first_kind, struct pgo_bolt_place place) {
    char *at = pgo_buffer_room(out, 2 * (size_t)place.name->len + sizeof "1  ");
    *at++ = (char)('0' + first_kind + (place.is_symbol ? SYMBOL : NO_SYMBOL));
    *at++ = ' ';
    size_t plain = strcspn(place.name->text, " \\");
    at = pgo_put_bytes(at, place.name->text, plain);
    for (const char *next = place.name->text + plain; next < place.name->text + place.name->len; next++) {
        if (*next == ' ' || *next == '\\')
            *at++ = '\\';
        *at++ = *next;
    }
    *at = ' ';
    pgo_buffer_end_at(out, at + 1);
    pgo_buffer_hex(out, place.offset, "0123456789abcdef");
    pgo_buffer_string(out, " ");
}

static void put_count(struct pgo_buffer *out, uint64_t count, const char *then) {
    pgo_buffer_decimal(out, count);
    pgo_buffer_string(out, then);
}

static struct pgo_bolt_place within(const struct pgo_bolt_function *function, uint64_t offset) {
    return (struct pgo_bolt_place){function->name, offset, function->is_symbol};
}

static void put_header(struct pgo_buffer *out, const struct pgo_bolt_header *header) {
    if (header->is_translated)
        pgo_buffer_string(out, "boltedcollection\n");
    if (header->has_branches)
        return;
    pgo_buffer_string(out, header->events ? "no_lbr " : "no_lbr");
    pgo_buffer_string(out, header->events ?: "");
    pgo_buffer_string(out, "\n");
}

static void put_code_records(struct pgo_buffer *out, const struct pgo_bolt_function *function) {
    PGO_FOREACH (branch, function->branches) {
        put_place(out, 0, within(function, branch->from));
        put_place(out, 0, branch->to);
        put_count(out, branch->mispredicts, " ");
        put_count(out, branch->count, "\n");
    }
    PGO_FOREACH (sample, function->samples) {
        put_place(out, 0, within(function, sample->offset));
        put_count(out, sample->count, "\n");
    }
}

static void put_accesses(struct pgo_buffer *out, const struct pgo_bolt_function *function) {
    PGO_FOREACH (access, function->accesses) {
        put_place(out, ACCESS, within(function, access->from));
        put_place(out, ACCESS, access->to);
        put_count(out, access->count, "\n");
    }
}

const struct pgo_bolt_encoder pgo_fdata_encoder = {put_header, {put_code_records, put_accesses}, NULL};
