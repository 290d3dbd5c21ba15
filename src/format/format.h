/* The profile formats, behind one table. */
#pragma once

#include "base/error.h"
#include "base/parallel.h"
#include "profile/profile.h"

struct pgo_format;

/* `name` is what -f takes. The error lists the names that exist. */
struct pgo_error *pgo_format_named(const char *name, const struct pgo_format **ret);

/* Zero means the default. */
struct pgo_write_options {
    struct pgo_parallel parallel;
};

/* Replaces `path` whole or not at all. The bytes depend only on what the profile holds. */
struct pgo_error *pgo_profile_write(const struct pgo_profile *profile, const struct pgo_format *format,
                                    const struct pgo_write_options *options, const char *path);
