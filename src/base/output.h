/* Output files, replaced whole or not at all.
 *
 * Bytes go to a temporary file beside the target, which takes its place on commit. GLib's
 * g_file_set_contents() would need them all in memory, and would replace a device or a symbolic link. */
#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <stddef.h>

struct pgo_output;

/* Fails if `path` leads to one of `inputs`, which end with NULL and may be NULL. */
struct pgo_error *pgo_output_spare(const char *path, const char *const *inputs);

/* The path "-" is standard output. That, a device or a pipe is written directly.
 * It refuses to replace a program or a recording. */
struct pgo_error *pgo_output_create(const char *path, struct pgo_output **ret);

/* The same, but it may replace a recording. Only its owner can read it, since its addresses give away the
 * layout of processes that may still run. */
struct pgo_error *pgo_output_create_recording(const char *path, struct pgo_output **ret);

/* Discards what has not been committed. */
void pgo_output_destroy(struct pgo_output *output);
PGO_DEFINE_OWNED(pgo_output)

/* Unbuffered: write large pieces. */
struct pgo_error *pgo_output_write(struct pgo_output *output, const void *bytes, size_t size);

/* Replaces bytes that were written before. A pipe cannot take this. */
struct pgo_error *pgo_output_rewrite(struct pgo_output *output, size_t offset, const void *bytes,
                                     size_t size);

struct pgo_error *pgo_output_commit(struct pgo_output *output);
