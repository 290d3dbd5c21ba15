#include "gen/call_order.h"

#include "cfg/callers_first.h"

pgo_name_list pgo_call_order(struct pgo_names *names, pgo_context_nodes nodes, uint64_t cold_count) {
    PGO_LOCAL(pgo_counted_calls, calls);
    PGO_FOREACH (node, nodes) {
        const struct pgo_context_node *caller = (*node)->parent;
        PGO_PUSH(calls, (struct pgo_counted_call){caller->parent ? caller->name : NULL, (*node)->name,
                                                  pgo_context_calls(*node)});
    }
    uint32_t count;
    const struct pgo_name **order = pgo_callers_first(names, calls, cold_count, &count);
    return (pgo_name_list){order, count, count};
}
