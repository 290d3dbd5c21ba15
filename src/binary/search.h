/* Where the files of a program are on this machine. Nothing is fetched from a network.
 *
 * `folders` are those that the user named, then NULL; the list itself may be NULL. */
#pragma once

#include "binary/elf.h"

/* Finds the file that a recording knows as `recorded_path`, and as `id` if that is known: at that path, in
 * `folders`, or in perf's cache. The error tells a missing file from another build. The caller frees `*ret`.
 */
struct pgo_error *pgo_search_binary(const char *recorded_path, const struct pgo_build_id *id,
                                    const char *const *folders, char **ret);
