/* The sum of some fdata files, in whatever order they have their records.
 *
 * The profiles of one program have most of their records in common. So a line is known by a hash of all but
 * its counts, and only one that is new is parsed. One thread uses a tally at a time. */
#pragma once

#include "base/file.h"
#include "profile/bolt.h"

struct pgo_bolt_tally {
    struct pgo_arena arena;
    struct pgo_tallied_record *first, *last; /* a chain, in the order in which they came */
    struct pgo_tallied_record **slots;       /* by hash; at most half are taken */
    size_t record_count, slot_count;
};

/* A zeroed tally is empty and ready. */
void pgo_bolt_tally_deinit(struct pgo_bolt_tally *tally);

/* Adds the records of `file`, times `weight`; on failure, only some. A weight of 0 only looks for damage.
 * `profile` is empty, and gets the header. */
struct pgo_error *pgo_bolt_tally_read(struct pgo_bolt_tally *tally, const struct pgo_file *file,
                                      uint64_t weight, struct pgo_bolt_profile *profile);

void pgo_bolt_tally_add(struct pgo_bolt_tally *sum, const struct pgo_bolt_tally *term);

/* Appends the records, which leaves the profile in need of normalising. */
void pgo_bolt_tally_fill(const struct pgo_bolt_tally *tally, struct pgo_bolt_profile *profile);
