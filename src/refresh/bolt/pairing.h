/* Which new function each old one has become. Private to this folder. */
#pragma once

#include "refresh/bolt/lines.h"

/* Pairs namesakes, and reads the bodies of the new routines that may get traffic. */
struct pgo_error *pgo_routines_pair_by_name(const struct pgo_build *old, const struct pgo_build *new,
                                            const struct pgo_parallel *parallel);

/* Then reads their lines, and pairs by those. `lines` may be NULL. */
struct pgo_error *pgo_routines_pair_by_source(const struct pgo_build *old, const struct pgo_build *new,
                                              struct pgo_lines *lines,
                                              const struct pgo_match_options *options);

/* Then pairs the rest, and aligns the blocks of those that have no lines. */
void pgo_routines_pair_by_code(const struct pgo_build *old, const struct pgo_build *new,
                               const struct pgo_lines *lines, const struct pgo_match_options *options);
