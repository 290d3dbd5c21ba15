/* The weighted sum of many of BOLT's profiles. */
#pragma once

#include "format/fold.h"
#include "profile/bolt.h"

#define PGO_BOLT_CONVERSION_REMEDY \
    "convert with `pgokit refresh PROFILE --old BINARY --new BINARY -f FORMAT -o OUT`"

struct pgo_bolt_sum {
    struct pgo_bolt_profile *profile; /* normalised; its header is that of the first input */
    pgo_skipped_inputs skipped;
    GPtrArray *warnings; /* strings: each way in which the inputs differ, once */
};

/* Besides what pgo_bolt_check_comparable() rejects, it is an error if two YAML files have different code
 * under one name. They need not number their functions alike. `skip_bad` is as in pgo_sum_init(). `sum`
 * starts zeroed, and needs pgo_bolt_sum_deinit() even after a failure. */
struct pgo_error *pgo_bolt_sum_init(struct pgo_bolt_sum *sum, struct pgo_names *names, pgo_inputs inputs,
                                    bool skip_bad, const struct pgo_parallel *parallel);
void pgo_bolt_sum_deinit(struct pgo_bolt_sum *sum);

/* An error if the records of two profiles mean different things. */
struct pgo_error *pgo_bolt_check_comparable(const struct pgo_bolt_header *a, const char *a_path,
                                            const struct pgo_bolt_header *b, const char *b_path);
