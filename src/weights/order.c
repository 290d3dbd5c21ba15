#include "weights/order.h"

#include "cfg/structure.h"
#include "weights/records.h"

/* Node 0 leads to every function, and function i is node i + 1. */
struct call {
    struct pgo_edge edge;
    const struct pgo_name *callee;
    uint64_t count;
    uint32_t depth; /* the caller's number in a depth-first search */
};

typedef PGO_VECTOR(struct call) call_list;

/* Returns the callee's node, or 0 if the module does not define it. */
static uint32_t add_call(const struct pgo_annotation *job, uint32_t caller, const struct pgo_name *callee,
                         uint64_t count, call_list *calls) {
    const struct pgo_ir_function *function = pgo_annotation_definition(job, callee);
    if (!function)
        return 0;
    PGO_PUSH(*calls, (struct call){{0, function->index + 1}, .callee = callee});
    PGO_PUSH(*calls, (struct call){{caller, function->index + 1}, callee, .count = count});
    return function->index + 1;
}

static void add_calls(const struct pgo_annotation *job, uint32_t caller, const struct pgo_samples *samples,
                      call_list *calls) {
    uint32_t node = add_call(job, caller, samples->name, pgo_inlinee_entries(job, samples), calls);
    if (!node)
        return;
    /* With contexts, the inlinees stand for all calls. */
    if (!job->traits.contexts)
        PGO_FOREACH (target, samples->targets)
            add_call(job, node, target->name, target->count, calls);
    PGO_FOREACH (inlinee, samples->inlinees)
        add_calls(job, node, *inlinee, calls);
}

static int by_caller_and_callee(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return PGO_COMPARE(a->edge.from, b->edge.from)
               ?: (a->callee == b->callee ? 0 : pgo_name_compare(a->callee, b->callee));
}

static int most_frequent_first(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return PGO_COMPARE(b->count, a->count) ?: PGO_COMPARE(b->depth, a->depth) ?: by_caller_and_callee(a, b);
}

/* One for each pair of functions. */
static void list_calls(const struct pgo_annotation *job, call_list *calls) {
    PGO_FOREACH (function, job->profile->functions)
        add_calls(job, 0, &(*function)->samples, calls);
    PGO_SORT(*calls, by_caller_and_callee);
    uint32_t kept = 0;
    PGO_FOREACH (call, *calls) {
        if (kept && by_caller_and_callee(&calls->at[kept - 1], call) == 0)
            pgo_accumulate(&calls->at[kept - 1].count, call->count);
        else
            calls->at[kept++] = *call;
    }
    calls->len = kept;
}

static void graph_of(call_list calls, uint32_t node_count, struct pgo_cfg *ret) {
    PGO_LOCAL(pgo_edges, edges);
    PGO_FOREACH (call, calls)
        PGO_PUSH(edges, call->edge);
    pgo_cfg_init(ret, node_count, edges);
}

/* Kruskal's algorithm, on calls that are most frequent first. */
static call_list span(call_list calls, uint32_t node_count) {
    g_autofree uint32_t *leaders = g_new(uint32_t, node_count);
    for (uint32_t node = 0; node < node_count; node++)
        leaders[node] = node;
    call_list forest = {0};
    PGO_FOREACH (call, calls) {
        uint32_t from = pgo_find_leader(leaders, call->edge.from),
                 to = pgo_find_leader(leaders, call->edge.to);
        leaders[from] = to;
        if (from != to)
            PGO_PUSH(forest, *call);
    }
    return forest;
}

/* Ranks the nodes of cycles so that each follows its callers in a spanning forest of the calls within them.
 */
static uint32_t *rank_within_cycles(call_list calls, uint32_t node_count) {
    PGO_SORT(calls, most_frequent_first);
    PGO_LOCAL(call_list, spanning);
    spanning = span(calls, node_count);
    PGO_SORT(spanning, by_caller_and_callee);
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg forest;
    graph_of(spanning, node_count, &forest);

    uint32_t *ranks = g_new0(uint32_t, node_count);
    g_autofree uint32_t *ranked_callers = g_new0(uint32_t, node_count);
    PGO_LOCAL_VECTOR(uint32_t, queue);
    PGO_FOREACH (call, calls) {
        if (!ranks[call->edge.from] && !pgo_neighbours(forest.predecessors, call->edge.from).len) {
            PGO_PUSH(queue, call->edge.from);
            ranks[call->edge.from] = queue.len;
        }
    }
    for (uint32_t done = 0; done < queue.len; done++) {
        struct pgo_blocks callees = pgo_neighbours(forest.successors, queue.at[done]);
        PGO_FOREACH (callee, callees) {
            if (++ranked_callers[*callee] == pgo_neighbours(forest.predecessors, *callee).len) {
                PGO_PUSH(queue, *callee);
                ranks[*callee] = queue.len;
            }
        }
    }
    return ranks;
}

struct place {
    uint32_t component, rank;
    struct pgo_ir_function *function;
};

static int by_place(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return PGO_COMPARE(a->component, b->component) ?: PGO_COMPARE(a->rank, b->rank);
}

pgo_ir_functions pgo_order_callers_first(const struct pgo_annotation *job) {
    uint32_t node_count = job->module.functions.len + 1;
    PGO_LOCAL(call_list, calls);
    list_calls(job, &calls);
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg graph;
    graph_of(calls, node_count, &graph);
    g_autofree uint32_t *components = pgo_cfg_components(&graph);
    PGO_FILTER(call, calls, components[call->edge.from] == components[call->edge.to]);
    g_autofree uint32_t *depths = pgo_cfg_preorder_numbers(&graph);
    PGO_FOREACH (call, calls)
        call->depth = depths[call->edge.from];
    g_autofree uint32_t *ranks = rank_within_cycles(calls, node_count);

    PGO_LOCAL_VECTOR(struct place, places);
    for (uint32_t node = 1; node < node_count; node++)
        if (components[node] != PGO_NO_BLOCK)
            PGO_PUSH(places,
                     (struct place){components[node], ranks[node], job->module.functions.at[node - 1]});
    PGO_SORT(places, by_place);
    pgo_ir_functions order = {0};
    PGO_FOREACH (place, places)
        PGO_PUSH(order, place->function);
    return order;
}
