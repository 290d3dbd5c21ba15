/* How often each place in the source of one function ran, from the counts of its instructions. */
#pragma once

#include "binary/gcc_view.h"

/* One extent of the function. All have the same scopes, under the same ids. */
struct pgo_gcc_piece {
    const struct pgo_listing *listing;
    const uint64_t *counts; /* by instruction */
};

typedef PGO_VECTOR(struct pgo_gcc_piece) pgo_gcc_pieces;

struct pgo_gcc_line {
    uint32_t scope; /* an id */
    struct pgo_location location;
    uint64_t count;
};

/* Orders by scope, and then by location, whose fields have 16 bits for GCC. */
static inline uint64_t pgo_gcc_place(uint32_t scope, struct pgo_location location) {
    return (uint64_t)scope << 32 | location.line_offset << 16 | location.discriminator;
}

typedef PGO_VECTOR(struct pgo_gcc_line) pgo_gcc_lines;

/* Each place once, by scope and then by location. The caller frees the vector. */
pgo_gcc_lines pgo_gcc_count_lines(pgo_gcc_pieces pieces, unsigned release);
