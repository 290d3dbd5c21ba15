/* Gives each instruction its scope, from the DWARF entries of inlined calls. */
#pragma once

#include "binary/code.h"

/* What one worker keeps between functions. Start with a zeroed one. */
struct pgo_inline_reader {
    GHashTable *origins; /* from the entry of an inlined function to a scope with its name and line */
    PGO_VECTOR(const struct pgo_scope *) open; /* the scope at each depth of the walk */
};

void pgo_inline_reader_deinit(struct pgo_inline_reader *reader);

/* The scopes go in `arena`, which must be the same on each call. */
struct pgo_error *pgo_inlines_read(struct pgo_inline_reader *reader, const struct pgo_code *code,
                                   unsigned worker, struct pgo_arena *arena, struct pgo_listing *listing);
