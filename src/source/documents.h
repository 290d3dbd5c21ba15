/* The files that a diff has read from its two trees, each beside its twin. */
#pragma once

#include "source/document.h"
#include "source/tree.h"

struct pgo_documents {
    struct pgo_names *names;
    struct pgo_tree *trees[PGO_SIDES];
    pgo_document_list sides[PGO_SIDES];
    GHashTable *by_file[PGO_SIDES]; /* old: as debug information spells it; new: by path */
};

/* Reads `files` from both trees; the arguments are those of pgo_source_diff_create().
 * pgo_documents_deinit() is due even after a failure. */
struct pgo_error *pgo_documents_init(struct pgo_documents *documents, struct pgo_names *names,
                                     const char *old_tree, const char *new_tree, pgo_name_list files);
void pgo_documents_deinit(struct pgo_documents *documents);

/* Adds the other sources that the new tree has added or changed, and finds the twins of files that moved. */
struct pgo_error *pgo_documents_add_changed(struct pgo_documents *documents);
