/* How the commands spell numbers, and how they write JSON. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>
#include <stdint.h>

/* Returned by value, so that `pgo_grouped(n).text` can stand among printf's arguments. */
struct pgo_numeral {
    char text[sizeof "18,446,744,073,709,551,615"];
};

/* 1234567 as "1,234,567", in every locale. */
struct pgo_numeral pgo_grouped(uint64_t number);

/* The same at a place with room for a numeral. Returns the end. */
char *pgo_put_grouped(char *at, uint64_t number);

/* "12.3%". A part that is neither nothing nor all never reads 0.0% or 100.0%. */
struct pgo_numeral pgo_percent(uint64_t part, uint64_t whole);

/* The ending of a regular noun that follows `count`. */
static inline const char *pgo_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* For a long report that is built in a buffer. Each moves what that holds to standard output. */
void pgo_print_if_full(struct pgo_buffer *text);
void pgo_print_and_free(struct pgo_buffer *text);

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *pgo_json_text(const char *text);

/* Exact up to 2^63 - 1, and a real number beyond. */
json_t *pgo_json_count(uint64_t count);

/* Prints `value` on standard output, and releases it. */
void pgo_json_print(json_t *value);
