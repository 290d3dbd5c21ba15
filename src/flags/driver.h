/* A compiler, by the command that drives it. Names such as cc and wrappers such as ccache do not tell which
 * it is, so it is asked. */
#pragma once

#include "base/error.h"

enum pgo_driver_kind { PGO_CLANG, PGO_GCC, PGO_RUSTC, PGO_BOLT };

struct pgo_driver {
    enum pgo_driver_kind kind;
    char *version;    /* such as "12.2.0" or "1.97.0-nightly" */
    unsigned release; /* its first number */

    /* For rustc, which has renamed these options and moves them from -Z to -C: "-Zprofile-sample-use". */
    char *debug_info_option, *profile_option;
};

/* `words` are a command and its arguments, or one word that a shell would split into those, as in $CC.
 * pgo_driver_deinit() accepts a zeroed compiler, and one that failed. */
struct pgo_error *pgo_driver_init(struct pgo_driver *compiler, char *const *words);
void pgo_driver_deinit(struct pgo_driver *compiler);

/* "clang", "gcc", "rustc" or "llvm-bolt". */
const char *pgo_driver_name(const struct pgo_driver *compiler);
