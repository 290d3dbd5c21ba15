/* The control-flow graph of an LLVM function. */
#pragma once

#include "cfg/cfg.h"
#include "ir/helper/unit.h"

/* Blocks are in the function's order, and a block's edges in that of its terminator. */
struct pgo_ir_graph {
    struct pgo_cfg cfg;
    PGO_VECTOR(pgo_ir_value) terminators;
};

/* `function` is a definition. pgo_ir_graph_deinit() accepts a graph that failed. */
struct pgo_error *pgo_ir_graph_init(struct pgo_ir_graph *graph, const struct pgo_ir_unit *unit,
                                    pgo_ir_value function);
void pgo_ir_graph_deinit(struct pgo_ir_graph *graph);
