/* Flags as one line that means the same in a shell's $(...), in a Makefile, under eval and in RUSTFLAGS.
 *
 * Some of those obey quotes and some do not. So flags that would need any go into a response file in the
 * user's cache folder, named after its contents, and the line is "@FILE". */
#pragma once

#include "flags/driver.h"

/* On success the caller frees `*ret`. */
struct pgo_error *pgo_flags_line(const struct pgo_driver *compiler, char **flags, char **ret);

/* A symbolic link in that folder to the absolute `path`, with a name that needs no quotes. The caller frees
 * `*ret`, even after a failure. */
struct pgo_error *pgo_flags_alias(const char *path, char **ret);
