#include "cfg/callers_first.h"

#include "base/saturate.h"
#include "base/sort.h"
#include "cfg/structure.h"

/* Node 0 leads to every function. Those follow in the order of their names. */
struct call {
    struct pgo_edge edge;
    uint64_t count;
    uint32_t depth; /* the caller's number in a depth-first search */
};

typedef PGO_VECTOR(struct call) call_list;
typedef PGO_VECTOR(const struct pgo_name *) name_list;

static int by_name(const void *left, const void *right) {
    return pgo_name_compare(*(const struct pgo_name *const *)left, *(const struct pgo_name *const *)right);
}

/* Returns the nodes by the ids of the names. */
static uint32_t *number_functions(const struct pgo_names *names, pgo_counted_calls calls,
                                  name_list *functions) {
    uint32_t *nodes = g_new0(uint32_t, pgo_names_count(names));
    PGO_FOREACH (call, calls) {
        if (!nodes[call->callee->id])
            PGO_PUSH(*functions, call->callee);
        nodes[call->callee->id] = 1;
    }
    PGO_SORT(*functions, by_name);
    for (uint32_t i = 0; i < functions->len; i++)
        nodes[functions->at[i]->id] = i + 1;
    return nodes;
}

static int by_caller_and_callee(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return PGO_COMPARE(a->edge.from, b->edge.from) ?: PGO_COMPARE(a->edge.to, b->edge.to);
}

static int most_frequent_first(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return PGO_COMPARE(b->count, a->count) ?: PGO_COMPARE(b->depth, a->depth) ?: by_caller_and_callee(a, b);
}

/* Leaves one for each pair of functions. */
static void sum_calls(call_list *calls) {
    PGO_SORT_BY_KEY(call, *calls, (uint64_t)call->edge.from << 32 | call->edge.to);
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
    const struct pgo_name *function;
};

static int by_place(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return PGO_COMPARE(a->component, b->component) ?: PGO_COMPARE(a->rank, b->rank);
}

const struct pgo_name **pgo_callers_first(const struct pgo_names *names, pgo_counted_calls calls,
                                          uint64_t cold_count, uint32_t *count) {
    name_list functions = {0};
    g_autofree uint32_t *nodes = number_functions(names, calls, &functions);
    uint32_t node_count = functions.len + 1;
    PGO_LOCAL(call_list, sums);
    for (uint32_t node = 1; node < node_count; node++)
        PGO_PUSH(sums, (struct call){.edge = {0, node}});
    PGO_FOREACH (call, calls)
        if (call->caller)
            PGO_PUSH(sums,
                     (struct call){{nodes[call->caller->id], nodes[call->callee->id]}, .count = call->count});
    sum_calls(&sums);
    PGO_FILTER(call, sums, call->edge.from == 0 || cold_count == 0 || call->count > cold_count);

    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg graph;
    graph_of(sums, node_count, &graph);
    g_autofree uint32_t *components = pgo_cfg_components(&graph);
    PGO_FILTER(call, sums, components[call->edge.from] == components[call->edge.to]);
    g_autofree uint32_t *depths = pgo_cfg_preorder_numbers(&graph);
    PGO_FOREACH (call, sums)
        call->depth = depths[call->edge.from];
    g_autofree uint32_t *ranks = rank_within_cycles(sums, node_count);

    PGO_LOCAL_VECTOR(struct place, places);
    for (uint32_t i = 0; i < functions.len; i++)
        PGO_PUSH(places, (struct place){components[i + 1], ranks[i + 1], functions.at[i]});
    PGO_SORT(places, by_place);
    for (uint32_t i = 0; i < functions.len; i++)
        functions.at[i] = places.at[i].function;
    *count = functions.len;
    return functions.at;
}
