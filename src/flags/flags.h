/* The flags of a build that can be recorded, and that uses a profile if there is one.
 *
 * One list serves every compile and link. It leaves -O to the build. */
#pragma once

#include "flags/fit.h"

/* Zero means the default. The first three are for Clang alone. */
struct pgo_flags_options {
    gboolean probes;       /* pseudo-probes instead of lines */
    gboolean contexts;     /* probes, frame pointers and ThinLTO */
    gboolean unique_names; /* a profile for each of several static functions of one name */
    gboolean bolt;         /* llvm-bolt will rewrite the result */
    char **source_roots;   /* unique names do not depend on where these lie; by default the current folder */
};

/* `fit` is NULL for a build without a profile. On success the caller frees `*ret` with g_strfreev(). */
struct pgo_error *pgo_flags_choose(const struct pgo_driver *compiler, const struct pgo_fit *fit,
                                   const struct pgo_flags_options *options, char ***ret);

/* Whether the compiler takes the flags only with RUSTC_BOOTSTRAP=1 in its environment. */
bool pgo_flags_need_bootstrap(const struct pgo_driver *compiler, char *const *flags);
