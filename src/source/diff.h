/* Follows source code from an old tree to a new one, token by token, through edits, moves and reformatting.
 * Lines are numbered as in debug information, which obeys #line. Once created, threads may share a diff. */
#pragma once

#include "base/parallel.h"
#include "match/outline.h"
#include "profile/profile.h"

struct pgo_source_diff;

/* `old_tree` is a folder, or else a revision of the Git repository that holds the folder `new_tree`.
 * `files` are the old files of interest, spelt as in the old binary's debug information: usually absolute,
 * and from wherever that was built. It is an error if the old tree has none of them. */
struct pgo_error *pgo_source_diff_create(struct pgo_names *names, const char *old_tree, const char *new_tree,
                                         pgo_name_list files, const struct pgo_parallel *parallel,
                                         struct pgo_source_diff **ret);
void pgo_source_diff_destroy(struct pgo_source_diff *diff);
PGO_DEFINE_OWNED(pgo_source_diff)

enum pgo_source_fate {
    PGO_SOURCE_UNKNOWN, /* the line is not in the old tree, as with a system header */
    PGO_SOURCE_INTACT,  /* the whole line is a line of the new tree, but for blanks, comments and renames */
    PGO_SOURCE_EDITED,  /* the code is still there, on a line that was changed, split or joined */
    PGO_SOURCE_GONE,
};

/* Where the token at `old` went; with column 0, or no token there, where most of its line went. A token that
 * was itself replaced goes where its neighbours did, if enough of its statement survives.
 * `ret->file` is the path within the new tree. `*ret` is set only for INTACT and EDITED. */
enum pgo_source_fate pgo_source_follow(const struct pgo_source_diff *diff, struct pgo_spot old,
                                       struct pgo_spot *ret);

/* A function definition that is not nested in another, in C, C++ or Rust. */
struct pgo_source_function {
    const struct pgo_name *name; /* the bare identifier: `A` for `A::~A`, `operator` for any operator */
    struct pgo_spot declaration; /* the line that Clang's, GCC's or rustc's debug information gives */
    uint32_t last_line;
};

/* Whether two versions of a function in C or C++ cannot have one mangled name: their numbers of parameters
 * differ, or only one is a template. */
bool pgo_source_signatures_differ(const struct pgo_source_function *old,
                                  const struct pgo_source_function *new);

/* The function around a spot of the old tree, or of the new tree; NULL if there is none.
 * Old files are spelt as in `files`, and new ones as pgo_source_follow() gives them. */
const struct pgo_source_function *pgo_source_old_function_at(const struct pgo_source_diff *diff,
                                                             struct pgo_spot old);
const struct pgo_source_function *pgo_source_new_function_at(const struct pgo_source_diff *diff,
                                                             struct pgo_spot new);

/* What an old function has become, even if it was renamed, moved or rewritten under its name; or NULL. */
const struct pgo_source_function *pgo_source_successor(const struct pgo_source_diff *diff,
                                                       const struct pgo_source_function *old);

/* The identifier that has replaced `old` throughout, as when a type is renamed; or NULL.
 * It takes two uses in changed files. For a function, ask pgo_source_successor() first. */
const struct pgo_name *pgo_source_renamed(const struct pgo_source_diff *diff, const struct pgo_name *old);

/* Whether this line of the old tree holds `identifier`: a way to check that the tree is the binary's. */
bool pgo_source_old_line_has(const struct pgo_source_diff *diff, struct pgo_spot old, const char *identifier);
