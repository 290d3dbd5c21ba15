/* Between the records of a profile and the traffic of a build. Private to this folder. */
#pragma once

#include "refresh/bolt/build.h"

/* Reads the bodies of the profiled functions, and gives them their traffic. `misfits` are the records that
 * have no place there. It is an error if they are too many for this to be the profile's binary, or if
 * nearly all samples are in functions that BOLT does not disassemble. */
struct pgo_error *pgo_build_load(struct pgo_build *build, const struct pgo_bolt_profile *profile,
                                 const struct pgo_parallel *parallel, uint64_t *misfits);

/* The build's traffic as fdata. The caller destroys it. */
struct pgo_bolt_profile *pgo_build_records(const struct pgo_build *build, const struct pgo_bolt_header *like);
