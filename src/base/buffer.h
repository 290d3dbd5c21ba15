/* A growable run of bytes, for encoders. A zeroed buffer is empty and ready.
 *
 * GByteArray stops at 4 GB and costs a call per byte. Here an encoder asks once for the room that a record
 * can take, writes through a plain pointer with the pgo_put functions, and then says where it stopped. */
#pragma once

#include "base/guard.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { PGO_MAX_ULEB_SIZE = 10, PGO_MAX_DECIMAL_SIZE = 20 };

struct pgo_buffer {
    char *at;
    size_t len, capacity;
};

void pgo_buffer_deinit(struct pgo_buffer *buffer);

/* The slow path of pgo_buffer_room(). */
void pgo_buffer_grow(struct pgo_buffer *buffer, size_t size);

/* The end of the buffer, with room for `size` more bytes. */
static inline char *pgo_buffer_room(struct pgo_buffer *buffer, size_t size) {
    if (size >= buffer->capacity - buffer->len)
        pgo_buffer_grow(buffer, size);
    return buffer->at + buffer->len;
}

static inline void pgo_buffer_end_at(struct pgo_buffer *buffer, const char *end) {
    buffer->len = end - buffer->at;
}

/* Each returns the end of what it wrote. */

static inline char *pgo_put_bytes(char *at, const void *bytes, size_t size) {
    return size ? mempcpy(at, bytes, size) : at;
}

static inline char *pgo_put_uleb(char *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at = (char)value;
    return at + 1;
}

char *pgo_put_long_decimal(char *at, uint64_t value);

static inline char *pgo_put_decimal(char *at, uint64_t value) {
    if (value >= 10)
        return pgo_put_long_decimal(at, value);
    *at = (char)('0' + value);
    return at + 1;
}

static inline void pgo_buffer_bytes(struct pgo_buffer *buffer, const void *bytes, size_t size) {
    pgo_buffer_end_at(buffer, pgo_put_bytes(pgo_buffer_room(buffer, size), bytes, size));
}

static inline void pgo_buffer_string(struct pgo_buffer *buffer, const char *text) {
    pgo_buffer_bytes(buffer, text, strlen(text));
}

static inline void pgo_buffer_uleb(struct pgo_buffer *buffer, uint64_t value) {
    pgo_buffer_end_at(buffer, pgo_put_uleb(pgo_buffer_room(buffer, PGO_MAX_ULEB_SIZE), value));
}

static inline void pgo_buffer_decimal(struct pgo_buffer *buffer, uint64_t value) {
    pgo_buffer_end_at(buffer, pgo_put_decimal(pgo_buffer_room(buffer, PGO_MAX_DECIMAL_SIZE), value));
}

/* Little-endian. */
void pgo_buffer_u64(struct pgo_buffer *buffer, uint64_t value);
