/* A function that ends in a tail call leaves no frame. The sampled calls and jumps can tell which one it was.
 */
#pragma once

#include "gen/execution.h"

struct pgo_tail_calls;

/* Borrows `execution`, which has the code of all `branches`. */
struct pgo_tail_calls *pgo_tail_calls_create(const struct pgo_execution *execution, pgo_passages branches);
void pgo_tail_calls_destroy(struct pgo_tail_calls *graph);

typedef PGO_VECTOR(struct pgo_spot) pgo_spots;

/* The jumps that led from the callee of `call` on to the function of `arrival`, in order. There are none
 * if the call can have gone there directly, or unless there is just one way. They last as long as the graph.
 */
pgo_spots pgo_tail_calls_between(struct pgo_tail_calls *graph, struct pgo_spot call,
                                 const struct pgo_listing *arrival);
