/* Gives each instruction its scope, from the DWARF entries of inlined calls. */
#pragma once

#include "binary/code.h"

struct pgo_open_scope {
    const struct pgo_scope *scope; /* NULL if its calls have no place in the function */
    unsigned depth;                /* of its entry */
    bool is_nested_function;       /* or lies in one, whose code is not this function's */
};

/* What one worker keeps between functions. Start with a zeroed one. */
struct pgo_inline_reader {
    GHashTable *origins; /* from the entry of an inlined function to a scope with its name and line */
    PGO_VECTOR(struct pgo_open_scope) open; /* those that the walk is in, the innermost last */
};

void pgo_inline_reader_deinit(struct pgo_inline_reader *reader);

/* The scopes go in `arena`, which must be the same on each call. */
struct pgo_error *pgo_inlines_read(struct pgo_inline_reader *reader, const struct pgo_code *code,
                                   struct pgo_arena *arena, struct pgo_listing *listing);
