/* Two profiles of any format, in the terms in which they are compared. */
#pragma once

#include "format/format.h"
#include "profile/bolt.h"
#include "profile/overlap.h"

struct pgo_pair {
    const char *paths[PGO_SIDES]; /* borrowed */
    const struct pgo_format *formats[PGO_SIDES];
    struct pgo_profile *profiles[PGO_SIDES];
    struct pgo_bolt_profile *for_bolt[PGO_SIDES]; /* what those are views of, if anything */
};

/* Reads two files, and fails unless they are comparable; or, if `base` is NULL, only `test`.
 * `pair` starts zeroed, and needs pgo_pair_deinit() even after a failure. */
struct pgo_error *pgo_pair_read(struct pgo_pair *pair, struct pgo_names *names, const char *base,
                                const char *test, const struct pgo_parallel *parallel);
void pgo_pair_deinit(struct pgo_pair *pair);

/* Fails if a side has no samples. pgo_overlap_deinit() must follow in any case. */
struct pgo_error *pgo_pair_compare(const struct pgo_pair *pair, const struct pgo_parallel *parallel,
                                   struct pgo_overlap *ret);

/* Equal shares of different totals may differ in their last bit. */
static inline bool pgo_has_moved(const struct pgo_function_overlap *entry) {
    return entry->moved > 1e-15;
}
