/* The weighted sum of many profile files.
 *
 * Each function is decoded into scratch memory and added to the one sum that all threads share, so memory
 * follows the size of the result, not the number of inputs or threads. */
#pragma once

#include "merge/fold.h"

/* Line and probe profiles do not mix; nor do those with and without contexts, or flow-sensitive
 * discriminators. `skipped` is as in pgo_inputs_fold(). `format` is that of the inputs, or `llvm` if they
 * differ, or NULL if only some are GCC's. On success the caller destroys `*ret`. */
struct pgo_error *pgo_sum(struct pgo_names *names, pgo_inputs inputs, const struct pgo_parallel *parallel,
                          pgo_skipped_inputs *skipped, const struct pgo_format **format,
                          struct pgo_profile **ret);
