/* A routine as the matcher's graph. Private to this folder. */
#pragma once

#include "match/graph.h"
#include "refresh/bolt/lines.h"

/* Blocks and edges keep their numbers, but an edge leads past the blocks that only pad or jump: those come
 * and go with the layout. `lines` may be NULL. */
void pgo_graph_init(struct pgo_graph *graph, const struct pgo_build *build, const struct pgo_routine *routine,
                    const struct pgo_lines *lines);

bool pgo_block_only_passes_on(const struct pgo_machine_body *body, uint32_t block);

/* Whether the two have the same opcodes, blocks and edges. */
bool pgo_bodies_are_alike(const struct pgo_machine_body *a, const struct pgo_machine_body *b);
