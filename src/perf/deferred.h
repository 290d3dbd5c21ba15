/* Since Linux 6.19 a sample's call chain may end in a cookie, and have the user's frames in a record of their
 * own. That is written as the thread leaves the kernel, on any processor, so it may lie anywhere in the file.
 */
#pragma once

#include "base/cursor.h"
#include "perf/reader.h"

/* A zeroed one is empty and ready. */
struct pgo_deferred_chains {
    PGO_VECTOR(struct pgo_deferred_chain) chains;
    GHashTable *distinct; /* their frames, as GBytes */
};

void pgo_deferred_chains_deinit(struct pgo_deferred_chains *deferred);

/* `body` is that of a record with such frames. pgo_deferred_chains_sort() must follow the last. */
struct pgo_error *pgo_deferred_chains_add(struct pgo_deferred_chains *deferred, struct pgo_cursor body);
void pgo_deferred_chains_sort(struct pgo_deferred_chains *deferred);

/* Appends the frames of the cookie, if any were recorded. */
void pgo_deferred_chains_append(const struct pgo_deferred_chains *deferred, uint64_t cookie,
                                pgo_chain *chain);
