/* Whether a compiler can use a profile, and what the build must then have in common with the recorded one. */
#pragma once

#include "base/parallel.h"
#include "flags/driver.h"

#include <stdbool.h>
#include <stdint.h>

struct pgo_fit {
    char *path;           /* absolute, since a build runs the compiler in many folders */
    uint64_t fingerprint; /* of the contents */
    bool probes, contexts, flow_sensitive;
    bool unique_names;    /* some end in ".__uniq.N" */
    bool legacy_mangling; /* of Rust */
};

/* Fails unless the compiler would read all of the profile. pgo_fit_deinit() accepts a zeroed or failed fit.
 */
struct pgo_error *pgo_fit_init(struct pgo_fit *fit, const struct pgo_driver *compiler, const char *path,
                               const struct pgo_parallel *parallel);
void pgo_fit_deinit(struct pgo_fit *fit);

/* Whether `path` names a profile of any kind. */
bool pgo_is_profile(const char *path, const struct pgo_parallel *parallel);
