/* From the counts of one binary to a BOLT profile. No debug information is needed. */
#pragma once

#include "binary/elf.h"
#include "counts/counts.h"
#include "gen/gen.h"
#include "profile/bolt.h"

struct pgo_bolt_gen_options {
    enum pgo_bolt_form form;
    const char *event; /* what plain samples are samples of, which decides how BOLT weighs them; or NULL */
    struct pgo_parallel parallel;
};

/* Uses the branches, or the plain samples if there are none. Adds to `tally->ranges`, where a plain sample
 * counts as a range. The counts of a binary that BOLT has rewritten are translated back to the binary that it
 * read. An empty profile is an error. On success the caller destroys `*ret`, which is normalised. */
struct pgo_error *pgo_gen_bolt(const struct pgo_elf *elf, const struct pgo_counts *counts,
                               const struct pgo_bolt_gen_options *options, struct pgo_names *names,
                               struct pgo_gen_tally *tally, struct pgo_bolt_profile **ret);
