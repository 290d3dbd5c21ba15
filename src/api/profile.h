/* The handle of a profile. */
#pragma once

#include "api/api.h"
#include "counts/ledger.h"
#include "profile/bolt.h"

struct pgokit_profile {
    char *path;
    const struct pgo_format *format;
    struct pgo_parallel parallel;
    struct pgo_names *names;

    struct pgo_profile *samples; /* once open, also the view of `bolt`, or an empty one for `ledger` */
    struct pgo_bolt_profile *bolt;
    struct pgo_ledger ledger;

    pgo_functions hottest_first;
    GHashTable *by_name; /* made by the first search */
};

/* Reads the file into a zeroed handle, but does not list its functions. pgo_api_profile_deinit() must follow,
 * even after a failure. */
struct pgo_error *pgo_api_profile_init(struct pgokit_profile *profile, const char *path, unsigned threads);
void pgo_api_profile_deinit(struct pgokit_profile *profile);
