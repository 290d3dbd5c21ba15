/* The weighted sum of many profile files.
 *
 * Each function is decoded into scratch memory and added to the one sum that all threads share, so memory
 * follows the size of the result, not the number of inputs or threads. */
#pragma once

#include "format/fold.h"

struct pgo_sum {
    struct pgo_profile *profile;
    const struct pgo_format *format; /* of the inputs; `llvm` if they differ */
    pgo_skipped_inputs skipped;
};

/* Line and probe profiles do not mix; nor do those with and without contexts, or flow-sensitive
 * discriminators. With `skip_bad`, an input that cannot be read adds nothing, and is an error only if all are
 * like it. `sum` starts zeroed, and needs pgo_sum_deinit() even after a failure. */
struct pgo_error *pgo_sum_init(struct pgo_sum *sum, struct pgo_names *names, pgo_inputs inputs, bool skip_bad,
                               const struct pgo_parallel *parallel);
void pgo_sum_deinit(struct pgo_sum *sum);

/* An error if the locations of two profiles mean different things. */
struct pgo_error *pgo_traits_check_comparable(struct pgo_profile_traits a, const char *a_path,
                                              struct pgo_profile_traits b, const char *b_path);
