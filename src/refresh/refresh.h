/* Repairs a profile of old code, so that it fits the new. */
#pragma once

#include "format/format.h"
#include "match/remap.h"
#include "refresh/evidence.h"
#include "refresh/staleness.h"

#define PGO_OTHER_PROGRAM_REMEDY \
    "name a later build of the program that was profiled, or record a new profile"

struct pgo_refresh_options {
    struct pgo_evidence evidence;
    struct pgo_match_options match;
    bool keeps_code; /* see `code` in the result */
};

/* A function of the profile, over all its contexts. */
struct pgo_function_outcome {
    const struct pgo_name *name;
    const struct pgo_name *new_name;
    enum pgo_standing standing;
    struct pgo_account account;
};

struct pgo_refreshed {
    struct pgo_profile *profile;
    bool had_hashed_names; /* the result spells out those that the code revealed */
    struct pgo_account account;
    PGO_VECTOR(struct pgo_function_outcome) functions; /* by name */
    struct pgo_staleness staleness;
    struct pgo_outlines *code; /* if asked for: those of the new code, with the files of binaries */
};

/* Changes `profile` only by spelling out hashed names, and by rejoining GCC's clones. pgo_refreshed_deinit()
 * must follow, even on failure.
 */
struct pgo_error *pgo_refresh(struct pgo_profile *profile, const struct pgo_refresh_options *options,
                              struct pgo_refreshed *ret);
void pgo_refreshed_deinit(struct pgo_refreshed *refreshed);

/* Puts its functions in their order. */
void pgo_refreshed_sort(struct pgo_refreshed *refreshed);

/* Writes the result, unless it keeps nothing of the profile that was read from `input`. */
struct pgo_error *pgo_refreshed_write(const struct pgo_refreshed *refreshed, const char *input,
                                      const struct pgo_format *format, struct pgo_write_options how,
                                      const char *output);
