/* Runs Git, without a shell. */
#pragma once

#include "base/error.h"

/* `arguments` start with the subcommand and end with NULL. `input` may be NULL.
 * On success the caller releases `*output`. If Git ran and failed, the error has no remedy. */
struct pgo_error *pgo_git_run(const char *folder, const char *const *arguments, const char *input,
                              GBytes **output);
