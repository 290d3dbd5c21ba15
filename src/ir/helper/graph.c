#include "ir/helper/graph.h"

#include "ir/helper/llvm.h"

struct pgo_error *pgo_ir_graph_init(struct pgo_ir_graph *graph, const struct pgo_ir_unit *unit,
                                    pgo_ir_value function) {
    *graph = (struct pgo_ir_graph){0};
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    PGO_IR_FOREACH_BLOCK (block, function) {
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
        if (!terminator)
            return pgo_error_advise(pgo_error_create("%s: invalid IR: a block of %s has no terminator",
                                                     unit->path, pgo_ir_name_of(function)),
                                    "emit it again");
        g_hash_table_insert(numbers, block, GUINT_TO_POINTER(graph->terminators.len));
        PGO_PUSH(graph->terminators, terminator);
    }
    PGO_LOCAL(pgo_edges, edges);
    for (uint32_t block = 0; block < graph->terminators.len; block++) {
        LLVMValueRef terminator = graph->terminators.at[block];
        for (unsigned i = 0, count = LLVMGetNumSuccessors(terminator); i < count; i++) {
            void *successor = g_hash_table_lookup(numbers, LLVMGetSuccessor(terminator, i));
            PGO_PUSH(edges, (struct pgo_edge){block, GPOINTER_TO_UINT(successor)});
        }
    }
    pgo_cfg_init(&graph->cfg, graph->terminators.len, edges);
    return NULL;
}

void pgo_ir_graph_deinit(struct pgo_ir_graph *graph) {
    pgo_cfg_deinit(&graph->cfg);
    PGO_FREE(graph->terminators);
}
