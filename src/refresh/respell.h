/* Works out the linkage name that a function has after identifiers were renamed in its source. */
#pragma once

#include "source/diff.h"

/* Replaces the identifiers that the diff found renamed throughout, and `from`, which may be NULL, by `to`.
 * NULL if nothing changes. */
const struct pgo_name *pgo_respell(struct pgo_names *names, const struct pgo_name *name,
                                   const struct pgo_source_diff *diff, const struct pgo_name *from,
                                   const struct pgo_name *to);
