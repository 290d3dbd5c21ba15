#include "base/cursor.h"

struct pgo_error *pgo_cursor_error(const struct pgo_cursor *in, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pgo_error_advise(
        pgo_error_create("%s: byte %zu: %s", in->origin->label, pgo_cursor_position(in), cause), "%s",
        in->origin->remedy);
}

uint64_t pgo_cursor_long_uleb(struct pgo_cursor *in) {
    uint64_t value = 0;
    const uint8_t *at = in->at;
    for (unsigned shift = 0; at < in->end && (shift < 63 || *at <= 1); shift += 7) {
        value |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            in->at = at;
            return value;
        }
    }
    pgo_cursor_fail(in);
    return 0;
}

int64_t pgo_cursor_long_sleb(struct pgo_cursor *in) {
    uint64_t value = 0;
    const uint8_t *at = in->at;
    for (unsigned shift = 0; at < in->end && (shift < 63 || *at == 0 || *at == 0x7f); shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            in->at = at;
            bool needs_sign = byte & 0x40 && shift < 63;
            return (int64_t)(needs_sign ? value | UINT64_MAX << (shift + 7) : value);
        }
    }
    pgo_cursor_fail(in);
    return 0;
}

const char *pgo_cursor_string(struct pgo_cursor *in, size_t *len) {
    size_t found = strnlen((const char *)in->at, pgo_cursor_remaining(in));
    const char *text = pgo_cursor_take(in, found + 1);
    if (len)
        *len = text ? found : 0;
    return text ?: "";
}
