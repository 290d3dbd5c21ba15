/* Repairs a profile of old code, so that it fits the new. */
#pragma once

#include "match/remap.h"
#include "refresh/staleness.h"

/* Paths. What is not given is NULL. */
struct pgo_evidence {
    const char *const *targets; /* the new code, as ELF files or IR; ends with NULL */
    const char *old_binary;
    const char *old_source; /* a folder or a Git revision */
    const char *new_source;
    const char *const *debug_folders; /* more places to look for the binaries' debug files; ends with NULL */
};

struct pgo_refresh_options {
    /* There are targets, or else sources and a line profile. Sources come in pairs, and with the old binary.
     */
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
