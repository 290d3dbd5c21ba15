/* BOLT's two formats, fdata and YAML. */
#pragma once

#include "format/format.h"
#include "profile/bolt.h"

const struct pgo_format *pgo_bolt_format(enum pgo_bolt_form form);

/* `format` is of BOLT's family. */
static inline enum pgo_bolt_form pgo_bolt_form_of(const struct pgo_format *format) {
    return format == &pgo_format_bolt ? PGO_BOLT_FDATA : PGO_BOLT_YAML;
}

/* The largest count that is written: llvm-bolt reads those of fdata as signed. */
static inline uint64_t pgo_bolt_max_count(enum pgo_bolt_form form) {
    return form == PGO_BOLT_FDATA ? INT64_MAX : UINT64_MAX;
}

/* Reads a file of either form. On success the caller destroys `*ret`, which is normalised. */
struct pgo_error *pgo_bolt_read(struct pgo_names *names, const struct pgo_file *file,
                                struct pgo_bolt_profile **ret);

/* Writes a normalised profile in its own form, and replaces `path` whole or not at all.
 * It is an error if the profile has no counts. */
struct pgo_error *pgo_bolt_write(const struct pgo_bolt_profile *profile, const char *path);

/* The same for a profile that was read. `format` is NULL or of BOLT's family, and must be the profile's own.
 * Unless `lossy`, it is an error if something of the file would be left out. */
struct pgo_error *pgo_bolt_write_as(const struct pgo_bolt_profile *profile, const struct pgo_format *format,
                                    bool lossy, const char *path);

/* What that would be, in words that the caller frees; or NULL. */
char *pgo_bolt_describe_loss(const struct pgo_bolt_profile *profile);

/* The error for a last line without a newline: nothing else shows that a count has lost its last digits. */
struct pgo_error *pgo_bolt_unfinished_line(const struct pgo_file *file) __attribute__((returns_nonnull));
