/* Finds the files that debug information names in a tree that may be anywhere by now. */
#pragma once

#include "source/tree.h"

/* Sets `paths[i]` to the path of `files.at[i]` within the tree, or to NULL.
 *
 * A file's path is what follows the build's root: the prefix that puts most files in the tree. So a header of
 * the system or of a dependency is not taken for the tree's file of that name. */
void pgo_locate_files(const struct pgo_tree *tree, struct pgo_names *names, pgo_name_list files,
                      const struct pgo_name **paths);
