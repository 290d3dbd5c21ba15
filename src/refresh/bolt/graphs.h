/* A routine as the matcher's graph. Private to this folder. */
#pragma once

#include "refresh/bolt/build.h"

/* Blocks and edges keep their numbers, but an edge leads past the blocks that only pad or jump: those come
 * and go with the layout. */
void pgo_graph_init(struct pgo_graph *graph, const struct pgo_build *build,
                    const struct pgo_routine *routine);

/* The same for an old routine, which keeps it: one may lend its counts to many. Threads may ask at once. */
const struct pgo_graph *pgo_old_graph(const struct pgo_build *old, const struct pgo_routine *routine);

bool pgo_block_only_passes_on(const struct pgo_machine_body *body, uint32_t block);

/* Whether the two have the same opcodes, blocks and edges. */
bool pgo_bodies_are_alike(const struct pgo_machine_body *a, const struct pgo_machine_body *b);
