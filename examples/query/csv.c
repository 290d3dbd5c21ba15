#include "csv.h"

#include <stdlib.h>

static bool fail(struct csv_reader *reader, const char *problem) {
    if (!reader->failed)
        fprintf(stderr, "query: line %ld: %s\n", reader->line + 1, problem);
    reader->failed = true;
    return false;
}

/* The next byte, or EOF. */
static int peek(struct csv_reader *reader) {
    if (reader->at == reader->end) {
        reader->at = 0;
        reader->end = fread(reader->buffer, 1, sizeof reader->buffer, reader->file);
        if (ferror(reader->file))
            fail(reader, "cannot read");
        if (reader->end == 0)
            return EOF;
    }
    return reader->buffer[reader->at];
}

static bool take(struct csv_reader *reader, int c) {
    if (peek(reader) != c)
        return false;
    reader->at++;
    reader->line += c == '\n';
    return true;
}

static bool append(struct csv_reader *reader, struct csv_row *row, int c) {
    if (row->length == row->capacity) {
        size_t capacity = 2 * row->capacity + 64;
        char *text = realloc(row->text, capacity);
        if (!text)
            return fail(reader, "out of memory");
        row->text = text;
        row->capacity = capacity;
    }
    row->text[row->length++] = (char)c;
    return true;
}

static bool read_quoted(struct csv_reader *reader, struct csv_row *row) {
    for (int c; (c = peek(reader)) != EOF && take(reader, c);) {
        if (c == '"' && !take(reader, '"'))
            return true;
        if (!append(reader, row, c))
            return false;
    }
    return fail(reader, "a quote is not closed");
}

static bool read_bare(struct csv_reader *reader, struct csv_row *row) {
    for (int c; (c = peek(reader)) != ',' && c != '\n' && c != '\r' && c != EOF; reader->at++) {
        if (c == '"')
            return fail(reader, "a quote within a field");
        if (!append(reader, row, c))
            return false;
    }
    return true;
}

static bool read_field(struct csv_reader *reader, struct csv_row *row) {
    if (row->field_count == CSV_MAX_FIELDS)
        return fail(reader, "too many fields");
    row->starts[row->field_count++] = row->length;
    return (take(reader, '"') ? read_quoted(reader, row) : read_bare(reader, row)) &&
           append(reader, row, '\0');
}

bool csv_next(struct csv_reader *reader, struct csv_row *row) {
    if (peek(reader) == EOF)
        return false;
    row->field_count = row->length = 0;
    do {
        if (!read_field(reader, row))
            return false;
    } while (take(reader, ','));
    take(reader, '\r');
    return take(reader, '\n') || peek(reader) == EOF || fail(reader, "expected a comma");
}

double csv_number(const char *field) {
    double scale = *field == '-' ? -1 : 1;
    unsigned long digits = 0;
    for (field += *field == '-'; *field >= '0' && *field <= '9'; field++)
        digits = digits * 10 + (*field - '0');
    if (*field == '.')
        for (field++; *field >= '0' && *field <= '9'; field++, scale *= 10)
            digits = digits * 10 + (*field - '0');
    return (double)digits / scale;
}
