/* Which new function each old one has become. Private to this folder. */
#pragma once

#include "refresh/bolt/lines.h"

/* Gives the routines their partners, and each old one with traffic its alignment. Reads the bodies and the
 * lines of the new routines that may get traffic. `lines` may be NULL. */
struct pgo_error *pgo_pair_routines(const struct pgo_build *old, const struct pgo_build *new,
                                    struct pgo_lines *lines, const struct pgo_match_options *options);
