/* The bounds-checked reader behind every little-endian binary format.
 *
 * A read past the end yields zeros and marks the cursor as failed at that place. Every later read fails too,
 * so a reader checks once per record. Copy a cursor to look ahead. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* What a cursor reads, as its errors tell it. It outlives the cursor. */
struct pgo_origin {
    const uint8_t *start; /* byte 0 of the positions in messages */
    const char *label;    /* the file, and the section if positions count from there */
    const char *remedy;
};

struct pgo_cursor {
    const uint8_t *at, *end;
    const struct pgo_origin *origin;
    bool failed;
};

static inline struct pgo_cursor pgo_cursor_over(const struct pgo_origin *origin, size_t size) {
    return (struct pgo_cursor){origin->start, origin->start + size, origin, false};
}

static inline size_t pgo_cursor_remaining(const struct pgo_cursor *in) {
    return in->end - in->at;
}

static inline size_t pgo_cursor_position(const struct pgo_cursor *in) {
    return in->at - in->origin->start;
}

static inline void pgo_cursor_fail(struct pgo_cursor *in) {
    in->failed = true;
    in->end = in->at;
}

/* An error that gives the origin's label, the cursor's position and the origin's remedy. */
struct pgo_error *pgo_cursor_error(const struct pgo_cursor *in, const char *format, ...) G_GNUC_PRINTF(2, 3)
    __attribute__((returns_nonnull));

/* NULL unless the cursor has failed; then an error that says that `what` is cut short or damaged. */
static inline struct pgo_error *pgo_cursor_check(const struct pgo_cursor *in, const char *what) {
    return in->failed ? pgo_cursor_error(in, "%s is cut short or damaged", what) : NULL;
}

/* Steps over `count` items and returns the first, or NULL on failure. */
static inline const void *pgo_cursor_take_array(struct pgo_cursor *in, uint64_t count, size_t item_size) {
    size_t size;
    if (G_UNLIKELY(__builtin_mul_overflow(count, item_size, &size) || size > pgo_cursor_remaining(in))) {
        pgo_cursor_fail(in);
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static inline const void *pgo_cursor_take(struct pgo_cursor *in, uint64_t size) {
    return pgo_cursor_take_array(in, size, 1);
}

/* Steps over `size` bytes and returns a cursor over just those. On failure both have failed. */
static inline struct pgo_cursor pgo_cursor_slice(struct pgo_cursor *in, uint64_t size) {
    const uint8_t *start = in->at;
    pgo_cursor_take(in, size);
    return (struct pgo_cursor){start, in->at, in->origin, in->failed};
}

/* A cursor over `size` bytes that lie `offset` bytes ahead; failed if they do not fit. */
static inline struct pgo_cursor pgo_cursor_window(struct pgo_cursor in, uint64_t offset, uint64_t size) {
    pgo_cursor_take(&in, offset);
    return pgo_cursor_slice(&in, size);
}

/* An unsigned integer of at most 8 bytes. */
static inline uint64_t pgo_cursor_uint(struct pgo_cursor *in, size_t size) {
    uint64_t value = 0;
    const void *bytes = pgo_cursor_take(in, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return GUINT64_FROM_LE(value);
}

static inline uint8_t pgo_cursor_u8(struct pgo_cursor *in) {
    return pgo_cursor_uint(in, 1);
}

static inline uint16_t pgo_cursor_u16(struct pgo_cursor *in) {
    return pgo_cursor_uint(in, 2);
}

static inline uint32_t pgo_cursor_u32(struct pgo_cursor *in) {
    return pgo_cursor_uint(in, 4);
}

static inline uint64_t pgo_cursor_u64(struct pgo_cursor *in) {
    return pgo_cursor_uint(in, 8);
}

/* LEB128 (DWARF 5, section 7.6). A number that does not fit 64 bits fails the cursor. */
uint64_t pgo_cursor_long_uleb(struct pgo_cursor *in);
int64_t pgo_cursor_long_sleb(struct pgo_cursor *in);

static inline int64_t pgo_cursor_sleb(struct pgo_cursor *in) {
    if (G_LIKELY(in->at < in->end && *in->at < 0x80))
        return (*in->at++ ^ 0x40) - 0x40;
    return pgo_cursor_long_sleb(in);
}

static inline uint64_t pgo_cursor_uleb(struct pgo_cursor *in) {
    if (G_LIKELY(in->at < in->end && *in->at < 0x80))
        return *in->at++;
    /* Up to four bytes at once: a branch on the length would be mispredicted. */
    uint32_t word = UINT32_MAX;
    if (G_LIKELY(pgo_cursor_remaining(in) >= sizeof word))
        memcpy(&word, in->at, sizeof word);
    word = GUINT32_FROM_LE(word);
    uint32_t last_bytes = ~word & 0x80808080;
    if (G_UNLIKELY(!last_bytes))
        return pgo_cursor_long_uleb(in);
    in->at += __builtin_ctz(last_bytes) / 8 + 1;
    word &= last_bytes ^ (last_bytes - 1);
    return (word & 0x7f) | (word >> 1 & 0x7f << 7) | (word >> 2 & 0x7f << 14) | (word >> 3 & 0x7f << 21);
}

/* A string that ends with a NUL, or "" on failure. `len` may be NULL. */
const char *pgo_cursor_string(struct pgo_cursor *in, size_t *len);
