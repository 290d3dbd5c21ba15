/* The order in which Clang's sample loader will visit functions: callers before their callees. */
#pragma once

#include "gen/context_tree.h"

/* `nodes` are those of a tree. Functions that call each other no more than `cold_count` times, if that is
 * above 0, are taken not to. In a cycle, the hottest calls decide. The caller frees the list. */
pgo_name_list pgo_call_order(struct pgo_names *names, pgo_context_nodes nodes, uint64_t cold_count);
