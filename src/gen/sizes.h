/* How many bytes of machine code a function takes, on its own and wherever it was inlined. */
#pragma once

#include "binary/code.h"
#include "gen/context_tree.h"

struct pgo_sizes {
    /* Backwards: a node's children are the functions that it was inlined into. */
    struct pgo_context_node root;
    PGO_VECTOR(struct pgo_context_node *) functions; /* its children by the ids of their names, or NULL */
    struct pgo_arena arena;
};

/* Of the listings that `code` has read, with their lines. */
void pgo_sizes_init(struct pgo_sizes *sizes, const struct pgo_code *code);
void pgo_sizes_deinit(struct pgo_sizes *sizes);

/* The size of the copy that has most of the context's callers; without its inlinees. */
uint64_t pgo_sizes_find(const struct pgo_sizes *sizes, const struct pgo_context_node *context);
