/* What each of BOLT's formats implements. Private to this folder. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "format/bolt.h"

/* Adds `file` to an empty profile, in any order. bolt_tally.h reads fdata. */
struct pgo_error *pgo_bolt_yaml_read(const struct pgo_file *file, struct pgo_bolt_profile *profile);

/* A file is its start, a pass over the functions for each kind of part, and its end. */
struct pgo_bolt_encoder {
    void (*start)(struct pgo_buffer *out, const struct pgo_bolt_header *header);
    void (*parts[2])(struct pgo_buffer *out, const struct pgo_bolt_function *function);
    void (*end)(struct pgo_buffer *out, const struct pgo_bolt_header *header);
};

extern const struct pgo_bolt_encoder pgo_fdata_encoder, pgo_bolt_yaml_encoder;

/* Without leading zeros. `digits` has the sixteen of them. */
static inline void pgo_buffer_hex(struct pgo_buffer *out, uint64_t value, const char *digits) {
    unsigned len = (g_bit_storage(value) + 3) / 4;
    char *at = pgo_buffer_room(out, len);
    for (unsigned i = len; i-- > 0; value >>= 4)
        at[i] = digits[value & 15];
    out->len += len;
}
