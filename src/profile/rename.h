/* Changing the names in a profile, and choosing functions by name. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

/* `new_names` maps a `struct pgo_name` to another. It applies wherever a name stands, the symbol list
 * included. Whatever then has the same key is summed and settled. */
void pgo_profile_rename(struct pgo_profile *profile, GHashTable *new_names);

/* Where the profile has only the hash of a name that `source` spells out, gives it that name.
 * The two may be one profile. */
void pgo_profile_recover_names(struct pgo_profile *profile, const struct pgo_profile *source);

/* Keeps the functions whose spelling matches `pattern`, or with `invert` the others, and adds the rest to
 * `removed`. The pattern is a POSIX extended regular expression, unless it is a name mangled by MSVC.
 * A hashed name also matches the pattern that it is the hash of. */
struct pgo_error *pgo_profile_grep(struct pgo_profile *profile, const char *pattern, bool invert,
                                   struct pgo_tally *removed);
