/* Gives each instruction its scope, from the DWARF entries of inlined calls. */
#pragma once

#include "binary/code.h"

/* The chosen listings of one function's entry, by address. With basic block sections there are thousands. */
struct pgo_function_parts {
    struct pgo_listing **at;
    uint32_t len;
};

/* What one worker keeps between functions. Start with a zeroed one. */
struct pgo_inline_reader {
    GHashTable *origins; /* from the entry of an inlined function to a scope with its name and line */
    PGO_VECTOR(struct pgo_open_call) open; /* those that the walk is in, after the function itself */
};

void pgo_inline_reader_deinit(struct pgo_inline_reader *reader);

/* The scopes go in `arena`, which must be the same on each call. */
struct pgo_error *pgo_inlines_read(struct pgo_inline_reader *reader, const struct pgo_code *code,
                                   struct pgo_arena *arena, struct pgo_function_parts parts);
