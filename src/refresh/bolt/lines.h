/* What the line tables of the two builds add: the source that each instruction comes from, in the terms of
 * the new build. That outlasts changes of registers, layout and inlining. Private to this folder. */
#pragma once

#include "refresh/bolt/build.h"
#include "refresh/refresh.h"

struct pgo_lines;

/* Borrows the options and the builds. Another thread may be making the old one meanwhile.
 * `*ret` is NULL if either lacks line tables. */
struct pgo_error *pgo_lines_create(const struct pgo_build *old, const struct pgo_build *new,
                                   const struct pgo_refresh_options *options, struct pgo_lines **ret);
void pgo_lines_destroy(struct pgo_lines *lines);

/* Once the old build has its traffic, puts that on its lines. If none gets a count, they are of no use. */
struct pgo_error *pgo_lines_count(struct pgo_lines *lines, bool *any);

/* Adds to `is_chosen` the new routines whose source the old traffic has, if only inlined. */
void pgo_lines_choose(const struct pgo_lines *lines, bool *is_chosen);

/* Matches the source of the chosen routines with the old; other threads may read their bodies meanwhile. All
 * that follows needs this, and threads may share `lines` from then on. */
struct pgo_error *pgo_lines_match(struct pgo_lines *lines, const bool *is_chosen);

/* The new routine that has the source of an old one; or NULL. */
struct pgo_routine *pgo_lines_successor(const struct pgo_lines *lines, const struct pgo_routine *old);

/* Whether the source of the old routine is still there, and is not that of the new one. */
bool pgo_lines_tell_apart(const struct pgo_lines *lines, const struct pgo_routine *old,
                          const struct pgo_routine *new);

/* Fills in the sources of the old routines that have traffic, and of the new ones that have bodies. `lines`
 * may be NULL. */
void pgo_lines_trace(const struct pgo_lines *lines, const struct pgo_build *old, const struct pgo_build *new,
                     const struct pgo_parallel *parallel);
