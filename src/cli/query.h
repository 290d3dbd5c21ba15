/* Finding functions by what a user types. */
#pragma once

#include "cli/label.h"

struct pgo_query {
    const char *text; /* borrowed */
    uint64_t guid;    /* of the text */
    struct pgo_labels labels;
    struct pgo_buffer spelling;
    GHashTable *other_names; /* those known to demangle to something else */
};

/* pgo_query_deinit() accepts a zeroed query. */
void pgo_query_init(struct pgo_query *query, const char *text);
void pgo_query_deinit(struct pgo_query *query);

/* Whether the text is a part of the function's name or context, mangled or not, or is the name that its hash
 * stands for. */
bool pgo_query_mentions(struct pgo_query *query, const struct pgo_function *function);

/* Keeps the functions with the text as their symbol or context. If there are none, those with it as their
 * demangled name; if there are none of those either, those that mention it. */
void pgo_query_keep_best(struct pgo_query *query, pgo_functions *functions);
