/* Carries a profile's records to where a correspondence says that they belong, and accounts for them. */
#pragma once

#include "match/correspondence.h"

/* What became of a record. Of the first three, it gets the last that applies to it or to a caller's record.
 */
enum pgo_fate {
    PGO_FATE_UNCHANGED,
    PGO_FATE_MOVED,   /* it has a new location, checksum, call site or function */
    PGO_FATE_RENAMED, /* its function has a new name */
    PGO_FATE_LOST,
    PGO_FATE_UNCHECKED, /* its function is not in the code that was given, and it is kept as it is */
    PGO_FATES,
};

/* Sums of the counts of lines or probes. */
struct pgo_account {
    uint64_t samples[PGO_FATES];
};

uint64_t pgo_account_total(const struct pgo_account *account);

/* Of the samples that could be checked, the share that a compiler would miss or misplace; 100 if none could.
 */
double pgo_account_stale_percent(const struct pgo_account *account);

/* The same for the share that is lost. */
double pgo_account_lost_percent(const struct pgo_account *account);

/* The correspondence's old outlines are those of `profile`. Adds to `accounts`, which has one for each of
 * them. The caller destroys the result. */
struct pgo_profile *pgo_profile_remap(const struct pgo_profile *profile,
                                      const struct pgo_correspondence *correspondence,
                                      struct pgo_account *accounts);
