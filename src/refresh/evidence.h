/* What is known of the old and the new code, and which of that goes together. */
#pragma once

#include "base/parallel.h"

#include <stdbool.h>

/* Paths. What is not given is NULL. */
struct pgo_evidence {
    const char *const *targets; /* the new code, as ELF files or IR; ends with NULL */
    const char *old_binary;
    const char *old_source;           /* a folder or a Git revision */
    const char *new_source;           /* NULL for the current folder */
    const char *const *debug_folders; /* more places to look for the binaries' debug files; ends with NULL */
};

static inline bool pgo_evidence_is_given(const struct pgo_evidence *evidence) {
    return evidence->targets || evidence->old_binary || evidence->old_source || evidence->new_source;
}

/* Each fails unless the evidence suits its job. The first two also fill in the default. */
struct pgo_error *pgo_evidence_settle_for_samples(struct pgo_evidence *evidence, bool has_probes);
struct pgo_error *pgo_evidence_settle_for_bolt(struct pgo_evidence *evidence);
struct pgo_error *pgo_evidence_check_for_verdicts(const struct pgo_evidence *evidence);

/* Unless a number of threads was asked for, tiny inputs get one: starting more would take longer than the
 * job. */
struct pgo_parallel pgo_evidence_parallel(const struct pgo_evidence *evidence, struct pgo_parallel wanted);

/* Fails if `output` is one of the binaries or modules. */
struct pgo_error *pgo_evidence_check_output(const struct pgo_evidence *evidence, const char *output);
