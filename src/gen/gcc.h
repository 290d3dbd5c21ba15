/* Profiles for GCC's -fauto-profile. docs/gcc.md says how they differ from LLVM's, and why. */
#pragma once

#include "gen/execution.h"

/* The release of the GCC that built most of the sampled code; 0 if other compilers built more. */
struct pgo_error *pgo_gcc_release(const struct pgo_binary *binary, const struct pgo_counts *counts,
                                  unsigned *ret);

/* Adds an execution of `binary` to `profile`, which may hold those of other binaries. Its code has
 * PGO_DETAIL_SCOPES. Both are left with the names that GCC uses. `*has_counts` says whether any line got one.
 */
struct pgo_error *pgo_gcc_attribute(struct pgo_binary *binary, const struct pgo_execution *execution,
                                    unsigned release, const struct pgo_parallel *parallel,
                                    struct pgo_profile *profile, bool *has_counts);

/* Once, after the last binary. */
void pgo_gcc_finish(struct pgo_profile *profile, unsigned release);
