/* Reads CSV as RFC 4180 has it, a row at a time. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { CSV_MAX_FIELDS = 32 };

/* Start with a zeroed one, and free its text at the end. */
struct csv_row {
    char *text; /* the fields without their quotes, each with a NUL */
    size_t length, capacity;
    size_t field_count, starts[CSV_MAX_FIELDS];
};

/* Start with only `file` set. */
struct csv_reader {
    FILE *file;
    long line;
    bool failed;
    size_t at, end;
    unsigned char buffer[4096];
};

/* False at the end, and after an error, which it prints. */
bool csv_next(struct csv_reader *reader, struct csv_row *row);

static inline const char *csv_field(const struct csv_row *row, size_t index) {
    return index < row->field_count ? row->text + row->starts[index] : "";
}

/* The value of a field such as "-12.50", or 0. */
double csv_number(const char *field);
