/* Writes into the outlines of an old binary what a diff of the sources says has become of their code. */
#pragma once

#include "base/error.h"
#include "base/parallel.h"
#include "match/outline.h"

/* Sets the trails of `old`, which is finished and has files. Fails if `old_tree` is not the binary's source.
 */
struct pgo_error *pgo_follow_sources(struct pgo_outlines *old, const char *old_tree, const char *new_tree,
                                     const struct pgo_parallel *parallel);
