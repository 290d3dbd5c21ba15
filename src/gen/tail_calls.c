#include "gen/tail_calls.h"

/* Edges start at a function, which is the id of its name, or at a call, which is the number of its
 * instruction above those. */
struct edge {
    uint64_t source;
    size_t instruction;
    uint32_t target;
    struct pgo_spot branch;
};

struct answer {
    uint64_t question;
    pgo_spots jumps;
};

struct pgo_tail_calls {
    const struct pgo_execution *execution;
    uint32_t function_count;
    PGO_VECTOR(struct edge) edges; /* sorted */
    bool *is_jumped_to;
    const struct edge **reached_by; /* for each function, during a search */
    PGO_VECTOR(const struct edge *) reached;
    GHashTable *answers;
    struct pgo_arena arena;
};

static uint32_t function_of(const struct pgo_listing *listing) {
    return listing->extent->function->id;
}

static int compare_edges(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    return PGO_COMPARE(a->source, b->source) ?: PGO_COMPARE(a->instruction, b->instruction) ?:
           PGO_COMPARE(a->target, b->target);
}

static void add_edge(struct pgo_tail_calls *graph, const struct pgo_passage *branch) {
    const struct pgo_binary *binary = graph->execution->code->binary;
    struct pgo_place from = pgo_place_at(binary, branch->from, NULL);
    struct pgo_place to = pgo_place_at(binary, branch->to, from.extent);
    if (!to.extent || (to.extent == from.extent && to.vaddr != to.extent->start))
        return;
    struct edge edge = {.target = to.extent->function->id,
                        .branch = pgo_execution_find(graph->execution, from)};
    if (!edge.branch.listing)
        return;
    edge.instruction = pgo_execution_number(graph->execution, edge.branch);
    enum pgo_flow flow = edge.branch.listing->instructions.at[edge.branch.index].flow;
    bool is_jump = flow == PGO_FLOW_JUMP || flow == PGO_FLOW_INDIRECT_JUMP;
    if (flow != PGO_FLOW_CALL && !(is_jump && from.extent->function != to.extent->function))
        return;
    edge.source = is_jump ? function_of(edge.branch.listing) : graph->function_count + edge.instruction;
    graph->is_jumped_to[edge.target] |= is_jump;
    PGO_PUSH(graph->edges, edge);
}

struct pgo_tail_calls *pgo_tail_calls_create(const struct pgo_execution *execution, pgo_passages branches) {
    struct pgo_tail_calls *graph = g_new0(struct pgo_tail_calls, 1);
    graph->execution = execution;
    graph->function_count = pgo_names_count(execution->code->binary->names);
    graph->is_jumped_to = g_new0(bool, graph->function_count);
    graph->reached_by = g_new0(const struct edge *, graph->function_count);
    graph->answers = g_hash_table_new(g_int64_hash, g_int64_equal);
    PGO_FOREACH (branch, branches)
        add_edge(graph, branch);
    PGO_SORT(graph->edges, compare_edges);
    struct edge previous = {.source = UINT64_MAX};
    PGO_FILTER(edge, graph->edges, compare_edges(edge, &previous) != 0 && (previous = *edge, true));
    return graph;
}

void pgo_tail_calls_destroy(struct pgo_tail_calls *graph) {
    if (!graph)
        return;
    PGO_FREE(graph->edges);
    PGO_FREE(graph->reached);
    g_free(graph->is_jumped_to);
    g_free(graph->reached_by);
    g_hash_table_unref(graph->answers);
    pgo_arena_deinit(&graph->arena);
    g_free(graph);
}

static void reach_from(struct pgo_tail_calls *graph, uint64_t source, const struct edge *closed) {
    for (uint32_t i = PGO_PARTITION_POINT(edge, graph->edges, edge->source < source);
         i < graph->edges.len && graph->edges.at[i].source == source; i++) {
        const struct edge *edge = &graph->edges.at[i];
        if (edge != closed && !graph->reached_by[edge->target]) {
            graph->reached_by[edge->target] = edge;
            PGO_PUSH(graph->reached, edge);
        }
    }
}

/* Breadth first, without the edge `closed`. Returns the last edge of a shortest way, or NULL. */
static const struct edge *search(struct pgo_tail_calls *graph, uint64_t call, uint32_t goal,
                                 const struct edge *closed) {
    PGO_FOREACH (edge, graph->reached)
        graph->reached_by[(*edge)->target] = NULL;
    graph->reached.len = 0;
    reach_from(graph, call, closed);
    for (uint32_t i = 0; i < graph->reached.len && !graph->reached_by[goal]; i++)
        reach_from(graph, graph->reached.at[i]->target, closed);
    return graph->reached_by[goal];
}

/* A way is the only one if none is left once any one of its edges is closed. */
static pgo_spots find_only_way(struct pgo_tail_calls *graph, uint64_t call, uint32_t goal) {
    PGO_LOCAL_VECTOR(const struct edge *, backwards);
    for (const struct edge *edge = search(graph, call, goal, NULL); edge;
         edge = edge->source == call ? NULL : graph->reached_by[edge->source])
        PGO_PUSH(backwards, edge);
    pgo_spots jumps = {0};
    if (backwards.len < 2)
        return jumps;
    PGO_FOREACH (edge, backwards)
        if (search(graph, call, goal, *edge))
            return jumps;
    for (uint32_t i = backwards.len - 1; i--;)
        PGO_PUSH_IN(&graph->arena, jumps, backwards.at[i]->branch);
    return jumps;
}

pgo_spots pgo_tail_calls_between(struct pgo_tail_calls *graph, struct pgo_spot call,
                                 const struct pgo_listing *arrival) {
    uint32_t goal = function_of(arrival);
    if (!graph->is_jumped_to[goal])
        return (pgo_spots){0};
    uint64_t source = graph->function_count + pgo_execution_number(graph->execution, call);
    uint64_t question = source * graph->function_count + goal;
    struct answer *answer = g_hash_table_lookup(graph->answers, &question);
    if (!answer) {
        answer = PGO_ARENA_NEW(&graph->arena, struct answer);
        *answer = (struct answer){question, find_only_way(graph, source, goal)};
        g_hash_table_add(graph->answers, answer);
    }
    return answer->jumps;
}
