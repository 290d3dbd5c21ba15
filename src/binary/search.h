/* Where each of the files of a program may be, and how it is known for the right one. */
#pragma once

#include "binary/finder.h"

/* Finds the binary that a recording knows as `recorded_path`, and as `id` if that is known. The error tells a
 * missing file from another build. The caller frees `*ret`. */
struct pgo_error *pgo_search_binary(struct pgo_finder *finder, const char *recorded_path,
                                    const struct pgo_build_id *id, char **ret);

/* Looks for a file with the debug information of `binary`; failing that, for one with the symbols that it
 * lacks. */
bool pgo_search_debug_file(struct pgo_finder *finder, const struct pgo_elf *binary,
                           struct pgo_finding *finding);

/* Finds the file to which dwz moved part of the debug information of `file`. Leaves `finding` zeroed if none
 * did. */
struct pgo_error *pgo_search_supplement(struct pgo_finder *finder, const struct pgo_elf *file,
                                        struct pgo_finding *finding);
