/* Carries a profile for BOLT from the binary that it was made from to a later build. */
#pragma once

#include "profile/bolt.h"
#include "refresh/refresh.h"

/* With more of the samples lost, the rest is chance: any two binaries share their start-up code. */
#define PGO_MAX_SHARE_LOST 0.95

struct pgo_bolt_refreshed {
    struct pgo_bolt_profile *profile;
    struct pgo_refreshed fates; /* of the old samples; it has no profile */
    bool used_lines;            /* both binaries have line tables */
    uint64_t samples;           /* of the new profile */
    uint64_t inferred_samples;  /* those of them in blocks that continue no old block */
    uint64_t misfits;           /* records that the old binary has no place for, and that are left out */
    uint64_t accesses;          /* records of memory accesses, which are left out */
};

/* pgo_bolt_refreshed_deinit() must follow, even on failure. */
struct pgo_error *pgo_bolt_refresh(const struct pgo_bolt_profile *profile, enum pgo_bolt_form form,
                                   const struct pgo_refresh_options *options, struct pgo_bolt_refreshed *ret);
void pgo_bolt_refreshed_deinit(struct pgo_bolt_refreshed *refreshed);

/* Writes the result, unless it keeps too little of the profile that was read from `input`. */
struct pgo_error *pgo_bolt_refreshed_write(const struct pgo_bolt_refreshed *refreshed, const char *input,
                                           const char *output);

/* The counts on the source lines of `binary`, which the profile was made from. It fills in the line profile,
 * the code with its files, and for each function the name of its source. Of the options it needs the debug
 * folders and the threads. On success pgo_refreshed_deinit() must follow. */
struct pgo_error *pgo_bolt_put_on_lines(const struct pgo_bolt_profile *profile, const char *binary,
                                        const struct pgo_refresh_options *options, struct pgo_refreshed *ret);
