/* BOLT's two formats, fdata and YAML. */
#pragma once

#include "base/file.h"
#include "base/parallel.h"
#include "profile/bolt.h"

/* What -f calls the form: `bolt` or `bolt-yaml`. */
const char *pgo_bolt_format_name(enum pgo_bolt_form form);
bool pgo_bolt_format_named(const char *name, enum pgo_bolt_form *ret);

/* Goes by the first lines. `ret` may be NULL. */
bool pgo_bolt_recognize(const struct pgo_file *file, enum pgo_bolt_form *ret);

/* Reads a file of either form. On success the caller destroys `*ret`, which is normalised. */
struct pgo_error *pgo_bolt_read(struct pgo_names *names, const struct pgo_file *file,
                                const struct pgo_parallel *parallel, struct pgo_bolt_profile **ret);

/* Writes a normalised profile in its own form, and replaces `path` whole or not at all.
 * It is an error if the profile has no counts. */
struct pgo_error *pgo_bolt_write(const struct pgo_bolt_profile *profile, const char *path);
