/* The counts of all the binaries that some recordings sampled: what a counts file holds. */
#pragma once

#include "base/build_id.h"
#include "counts/counts.h"

/* What became of a sample. Counts files store them in this order. */
enum pgo_sample_fate {
    PGO_SAMPLE_USED,
    PGO_SAMPLE_ELSEWHERE,   /* it does not touch the binaries */
    PGO_SAMPLE_NO_BRANCHES, /* it has no branch stack, where others have one, or is of a lesser event */
    PGO_SAMPLE_FILTERED,    /* its stack leaves out some kinds of branch */
    PGO_SAMPLE_FATES,
};

struct pgo_ledger_entry {
    char *path;
    struct pgo_build_id build_id;
    uint64_t samples; /* those taken in this binary */
    struct pgo_counts counts;
};

int pgo_ledger_entry_compare(const struct pgo_ledger_entry *a, const struct pgo_ledger_entry *b);

/* A zeroed ledger is empty and ready. */
struct pgo_ledger {
    PGO_VECTOR(struct pgo_ledger_entry) entries; /* by build id; those without one by path */
    uint64_t samples[PGO_SAMPLE_FATES];
};

void pgo_ledger_deinit(struct pgo_ledger *ledger);

/* Adds a copy of `term`, times `weight`. Entries are the same if their build ids are or, without one, their
 * paths; the lowest path stays. No result depends on the order of the terms. pgo_ledger_normalize() must
 * follow the last. */
void pgo_ledger_add_entry(struct pgo_ledger *sum, const struct pgo_ledger_entry *term, uint64_t weight);
void pgo_ledger_add(struct pgo_ledger *sum, const struct pgo_ledger *term, uint64_t weight);
void pgo_ledger_normalize(struct pgo_ledger *ledger);
