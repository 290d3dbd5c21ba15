/* What the line tables of the two builds add: the source that each instruction comes from, in the terms of
 * the new build. That outlasts changes of registers, layout and inlining. Private to this folder. */
#pragma once

#include "cfg/flow.h"
#include "refresh/bolt/build.h"
#include "refresh/refresh.h"

struct pgo_lines;

/* Borrows the options and the builds, of which the old has its traffic. `*ret` is NULL if either lacks line
 * tables. */
struct pgo_error *pgo_lines_create(const struct pgo_build *old, const struct pgo_build *new,
                                   const struct pgo_refresh_options *options, struct pgo_lines **ret);
void pgo_lines_destroy(struct pgo_lines *lines);

/* Adds to `is_chosen` the new routines whose source the old traffic has, if only inlined. Then matches the
 * source of those that are chosen with the old. All that follows needs this; threads may share `lines` from
 * then on. */
struct pgo_error *pgo_lines_match(struct pgo_lines *lines, bool *is_chosen);

/* The new routine that has the source of an old one; or NULL. */
struct pgo_routine *pgo_lines_successor(const struct pgo_lines *lines, const struct pgo_routine *old);

/* Whether the source of the old routine is still there, and is not that of the new one. */
bool pgo_lines_tell_apart(const struct pgo_lines *lines, const struct pgo_routine *old,
                          const struct pgo_routine *new);

/* Hashes, which are 0 if the instruction has no source in the new build. */
struct pgo_token {
    uint32_t place;   /* of its function, line and column */
    uint32_t inlined; /* the same with the calls that it was inlined through */
};

/* One for each instruction of a routine of `build` that has a body. `lines` may be NULL. The caller frees
 * them. */
struct pgo_token *pgo_lines_tokens(const struct pgo_lines *lines, const struct pgo_build *build,
                                   const struct pgo_routine *routine);
