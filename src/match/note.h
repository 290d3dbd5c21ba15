/* What outlines keep of each mark and record until they are finished. */
#pragma once

#include "match/outline.h"

struct pgo_note {
    struct pgo_outline *function;
    struct pgo_note *next; /* of that function */
    struct pgo_location location;
    struct pgo_location bound;
    struct pgo_spot spot;
    const struct pgo_name *callee;
    uint64_t count;
    uint8_t kind; /* an enum pgo_site_kind */
    bool is_compiled, has_count, has_bound, equals_bound, starts_block;
};

/* Hands a copy to the note's function, and refers to its callee. */
void pgo_note_add(struct pgo_outlines *outlines, const struct pgo_note *note);

/* Of the bounds that a site's notes give, the last by one order stands, however the notes came. */
bool pgo_note_has_better_bound(const struct pgo_note *note, const struct pgo_note *rival);
