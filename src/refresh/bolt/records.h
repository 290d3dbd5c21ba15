/* Between the records of a profile and the traffic of a build. Private to this folder. */
#pragma once

#include "refresh/bolt/build.h"

/* By the name that a profile has; NULL if there is none. */
struct pgo_routine *pgo_routine_named(const struct pgo_build *build, const struct pgo_name *name);

/* Reads the bodies of the profiled functions, and gives them their traffic. `misfits` are the records that
 * have no place there. It is an error if they are too many for this to be the profile's binary. */
struct pgo_error *pgo_build_load(struct pgo_build *build, const struct pgo_bolt_profile *profile,
                                 const struct pgo_parallel *parallel, uint64_t *misfits);

/* The build's traffic as fdata. The caller destroys it. */
struct pgo_bolt_profile *pgo_build_records(const struct pgo_build *build, const struct pgo_bolt_header *like);
