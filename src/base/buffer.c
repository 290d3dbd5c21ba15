#include "base/buffer.h"

#include <glib.h>

enum { SMALLEST_CAPACITY = 256 };

void pgo_buffer_deinit(struct pgo_buffer *buffer) {
    g_free(buffer->at);
    *buffer = (struct pgo_buffer){0};
}

void pgo_buffer_grow(struct pgo_buffer *buffer, size_t size) {
    buffer->capacity = MAX(buffer->len + size + SMALLEST_CAPACITY, 2 * buffer->capacity);
    buffer->at = g_realloc(buffer->at, buffer->capacity);
}

char *pgo_put_long_decimal(char *at, uint64_t value) {
    size_t len = 1;
    for (uint64_t power = 10; len < PGO_MAX_DECIMAL_SIZE && value >= power; power *= 10)
        len++;
    char *digit = at + len;
    for (; value >= 10; value /= 100) {
        unsigned pair = value % 100;
        *--digit = (char)('0' + pair % 10);
        *--digit = (char)('0' + pair / 10);
    }
    if (digit > at)
        *at = (char)('0' + value);
    return at + len;
}

void pgo_buffer_u64(struct pgo_buffer *buffer, uint64_t value) {
    value = GUINT64_TO_LE(value);
    pgo_buffer_bytes(buffer, &value, sizeof value);
}
