/* Text as people save it: the one place that knows about byte order marks, CRLF and trailing blanks. */
#pragma once

#include "base/error.h"
#include "base/file.h"

#include <stdbool.h>
#include <string.h>

/* A slice of a file, with no NUL at its end. */
struct pgo_text {
    const char *at, *end;
};

/* All of `file` after any UTF-8 byte order mark. UTF-16 is an error. */
struct pgo_error *pgo_text_of_file(const struct pgo_file *file, struct pgo_text *ret);

/* An error that names `file` and the line that holds `place`. */
struct pgo_error *pgo_text_error(const struct pgo_file *file, const char *place, const char *format, ...)
    G_GNUC_PRINTF(3, 4) __attribute__((returns_nonnull));

static inline size_t pgo_text_len(struct pgo_text text) {
    return text.end - text.at;
}

static inline bool pgo_is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

/* Moves the next line that is not blank from `rest` to `line`, without its trailing blanks. */
static inline bool pgo_text_next_line(struct pgo_text *rest, struct pgo_text *line) {
    while (rest->at < rest->end) {
        const char *newline = memchr(rest->at, '\n', pgo_text_len(*rest));
        *line = (struct pgo_text){rest->at, newline ?: rest->end};
        rest->at = newline ? newline + 1 : rest->end;
        while (line->end > line->at && pgo_is_blank(line->end[-1]))
            line->end--;
        if (line->end > line->at)
            return true;
    }
    return false;
}

static inline void pgo_text_skip_blanks(struct pgo_text *text) {
    while (text->at < text->end && pgo_is_blank(*text->at))
        text->at++;
}

/* Steps over `prefix` if the text starts with it. */
static inline bool pgo_text_skip(struct pgo_text *text, const char *prefix) {
    size_t len = strlen(prefix);
    if (pgo_text_len(*text) < len || memcmp(text->at, prefix, len) != 0)
        return false;
    text->at += len;
    return true;
}

/* Steps just past the first `needle`, if there is one. */
static inline bool pgo_text_skip_past(struct pgo_text *text, const char *needle) {
    const char *found = memmem(text->at, pgo_text_len(*text), needle, strlen(needle));
    if (found)
        text->at = found + strlen(needle);
    return found;
}

/* Steps over a decimal number. Fails, without moving, if there is none or it does not fit. */
static inline bool pgo_text_decimal(struct pgo_text *text, uint64_t *ret) {
    uint64_t value = 0;
    const char *at = text->at;
    for (; at < text->end && *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *at - '0', &value))
            return false;
    if (at == text->at)
        return false;
    text->at = at;
    *ret = value;
    return true;
}

/* Steps over a hexadecimal number, which has no prefix. */
static inline bool pgo_text_hex(struct pgo_text *text, uint64_t *ret) {
    /* One more than the digit's value; 0 for other bytes. */
    static const uint8_t digits[256] = {
        ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
        ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
        ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
    };
    const char *start = text->at, *at = start;
    uint64_t value = 0;
    for (unsigned digit; at < text->end && (digit = digits[(uint8_t)*at]); at++)
        value = value * 16 + digit - 1;
    text->at = at;
    *ret = value;
    return at > start && at - start <= 16;
}
