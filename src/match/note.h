/* What outlines keep of each mark and record until they are finished. */
#pragma once

#include "match/outline.h"

struct pgo_note {
    struct pgo_location location;
    struct pgo_location bound;
    struct pgo_spot spot;
    const struct pgo_name *callee;
    uint64_t count;
    uint8_t kind; /* an enum pgo_site_kind */
    bool is_compiled, has_count, has_bound, equals_bound, starts_block;
};
