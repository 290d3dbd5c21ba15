/* The weighted sum of many of BOLT's profiles. */
#pragma once

#include "merge/fold.h"
#include "profile/bolt.h"

/* Besides what pgo_bolt_check_comparable() rejects, it is an error if two YAML files have different code
 * under one name. They need not number their functions alike. `skipped` is as in pgo_inputs_fold(). Each way
 * in which the inputs differ adds one string to `warnings`. On success the caller destroys `*ret`, which is
 * normalised and has the header of the first input. */
struct pgo_error *pgo_bolt_sum(struct pgo_names *names, pgo_inputs inputs,
                               const struct pgo_parallel *parallel, pgo_skipped_inputs *skipped,
                               GPtrArray *warnings, struct pgo_bolt_profile **ret);
