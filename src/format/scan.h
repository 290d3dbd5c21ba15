/* What the readers of text share beyond base/text.h. Private to this folder. */
#pragma once

#include "base/text.h"

#include <emmintrin.h>

/* An error if the first line holds a carriage return, as it does if all lines end with only that. */
struct pgo_error *pgo_check_line_ends(const struct pgo_file *file, struct pgo_text text);

/* Takes what has been read out of the resident set, once that is `step` bytes. Each time interrupts the other
 * threads. */
static inline void pgo_evict_up_to(const struct pgo_file *file, const char *place, size_t step,
                                   size_t *evicted) {
    size_t read = place - (const char *)file->bytes;
    if (read - *evicted < step)
        return;
    pgo_file_evict(file, *evicted, read - *evicted);
    *evicted = read;
}

enum { PGO_SCAN_STEP = sizeof(__m128i) };

/* A bit for each of the PGO_SCAN_STEP bytes from `at` that is `wanted`. */
static inline unsigned pgo_scan(const char *at, char wanted) {
    return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8(wanted)));
}

/* The first of either byte, or the end. */
static inline const char *pgo_find_either(struct pgo_text text, char one, char other) {
    for (; pgo_text_len(text) >= PGO_SCAN_STEP; text.at += PGO_SCAN_STEP) {
        unsigned found = pgo_scan(text.at, one) | pgo_scan(text.at, other);
        if (found)
            return text.at + __builtin_ctz(found);
    }
    while (text.at < text.end && *text.at != one && *text.at != other)
        text.at++;
    return text.at;
}

/* The first byte that is not a space, or the end. */
static inline const char *pgo_skip_spaces(struct pgo_text text) {
    for (; pgo_text_len(text) >= PGO_SCAN_STEP; text.at += PGO_SCAN_STEP) {
        unsigned spaces = __builtin_ctz(~pgo_scan(text.at, ' '));
        if (spaces < PGO_SCAN_STEP)
            return text.at + spaces;
    }
    while (text.at < text.end && *text.at == ' ')
        text.at++;
    return text.at;
}
