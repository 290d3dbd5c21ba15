/* How often each place in the source of one listing ran, from the counts of its instructions. */
#pragma once

#include "binary/gcc_view.h"

struct pgo_gcc_line {
    const struct pgo_scope *scope;
    struct pgo_location location;
    uint64_t count;
};

typedef PGO_VECTOR(struct pgo_gcc_line) pgo_gcc_lines;

/* Each place once, by scope and then by location. The caller frees the vector. */
pgo_gcc_lines pgo_gcc_count_lines(const struct pgo_listing *listing, const uint64_t *counts,
                                  unsigned release);
