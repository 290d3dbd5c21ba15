/* A tree of source files: a folder, or a Git revision of one. Paths are relative to it. */
#pragma once

#include "base/error.h"
#include "profile/profile.h"

struct pgo_tree;

struct pgo_error *pgo_tree_create_of_folder(const char *folder, struct pgo_tree **ret);

/* `name` is a folder, or else a revision of the repository that holds `working_folder`: then the tree is
 * that folder as it was, without symbolic links and submodules. */
struct pgo_error *pgo_tree_create(const char *name, const char *working_folder, struct pgo_tree **ret);

void pgo_tree_destroy(struct pgo_tree *tree);
PGO_DEFINE_OWNED(pgo_tree)

bool pgo_tree_has(const struct pgo_tree *tree, const char *path);

/* Adds the paths of a folder's C, C++ and Rust files, in no order. Hidden folders and links to folders are
 * not entered. */
void pgo_tree_list_sources(const struct pgo_tree *tree, struct pgo_names *names, pgo_name_list *paths);

/* Sets `contents[i]`, which starts as NULL, if the tree has `paths[i]`. The caller releases them, even after
 * a failure. */
struct pgo_error *pgo_tree_read(const struct pgo_tree *tree, const struct pgo_name *const *paths,
                                size_t count, GBytes **contents);
