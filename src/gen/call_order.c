#include "gen/call_order.h"

/* Functions are numbered in the order of their names. */
struct call {
    uint32_t caller, callee;
    uint64_t count;
    uint32_t serial; /* within a cycle */
    bool is_spanning;
};

struct function {
    uint32_t first_call, next_call; /* the next one's first call ends its own */
    uint32_t visit, low;            /* Tarjan's numbers; 0 before the visit */
    uint32_t component;             /* from 1, once it is complete */
    uint32_t group;                 /* towards its representative, while a component is spanned */
    uint32_t waiting_calls;         /* the spanning ones into it whose callers are not placed yet */
    bool is_placed;
};

typedef PGO_VECTOR(uint32_t) numbers;

struct graph {
    pgo_name_list names;
    PGO_VECTOR(struct call) calls; /* by caller and callee */
    struct function *functions;
    numbers open; /* visited, and in no component yet */
    uint32_t visits, components;
    pgo_name_list bottom_up;
};

#define FOREACH_CALL(item, graph, caller)                                                                \
    for (uint32_t item = (graph)->functions[caller].first_call; /* NOLINT(bugprone-macro-parentheses) */ \
         (item) < (graph)->functions[(caller) + 1].first_call; (item)++)

static int by_ends(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    return PGO_COMPARE(a->caller, b->caller) ?: PGO_COMPARE(a->callee, b->callee);
}

/* Returns the numbers by the ids of the names. */
static uint32_t *number_functions(struct graph *graph, struct pgo_names *names, pgo_context_nodes nodes) {
    uint32_t *number_of = g_new0(uint32_t, pgo_names_count(names));
    PGO_FOREACH (node, nodes)
        if (number_of[(*node)->name->id]++ == 0)
            PGO_PUSH(graph->names, (*node)->name);
    pgo_name_list_sort(&graph->names);
    for (uint32_t i = 0; i < graph->names.len; i++)
        number_of[graph->names.at[i]->id] = i;
    return number_of;
}

static void list_calls(struct graph *graph, struct pgo_names *names, pgo_context_nodes nodes,
                       uint64_t cold_count) {
    g_autofree uint32_t *number_of = number_functions(graph, names, nodes);
    PGO_FOREACH (node, nodes) {
        const struct pgo_context_node *caller = (*node)->parent;
        uint64_t count = pgo_context_calls(*node);
        if (caller->parent && (count || cold_count == 0))
            PGO_PUSH(graph->calls, (struct call){number_of[caller->name->id], number_of[(*node)->name->id],
                                                 .count = count});
    }
    PGO_SORT(graph->calls, by_ends);
    graph->functions = g_new0(struct function, graph->names.len + 1);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < graph->calls.len;) {
        struct call sum = graph->calls.at[i];
        for (i++; i < graph->calls.len && by_ends(&sum, &graph->calls.at[i]) == 0; i++)
            pgo_accumulate(&sum.count, graph->calls.at[i].count);
        if (sum.count > cold_count || cold_count == 0) {
            graph->calls.at[kept++] = sum;
            graph->functions[sum.caller + 1].first_call++;
        }
    }
    for (uint32_t i = 1; i <= graph->names.len; i++)
        graph->functions[i].next_call = graph->functions[i].first_call += graph->functions[i - 1].first_call;
}

/* Cycles: a tree of the hottest calls spans each (Kruskal), and its callers come first (Kahn). */

typedef PGO_VECTOR(struct call *) call_list;

static int hottest_first(const void *left, const void *right) {
    const struct call *a = *(struct call *const *)left, *b = *(struct call *const *)right;
    return PGO_COMPARE(b->count, a->count) ?: PGO_COMPARE(a->serial, b->serial);
}

static uint32_t group_of(struct function *functions, uint32_t function) {
    while (functions[function].group != function)
        function = functions[function].group = functions[functions[function].group].group;
    return function;
}

static call_list span(struct graph *graph, numbers members) {
    struct function *functions = graph->functions;
    call_list calls = {0};
    PGO_FOREACH (member, members) {
        functions[*member].group = *member;
        FOREACH_CALL(i, graph, *member) {
            graph->calls.at[i].serial = calls.len;
            if (functions[graph->calls.at[i].callee].component == functions[*member].component)
                PGO_PUSH(calls, &graph->calls.at[i]);
        }
    }
    PGO_SORT(calls, hottest_first);
    PGO_FOREACH (call, calls) {
        uint32_t a = group_of(functions, (*call)->caller), b = group_of(functions, (*call)->callee);
        (*call)->is_spanning = a != b;
        functions[a].group = b;
        functions[(*call)->callee].waiting_calls += a != b;
    }
    return calls;
}

static void place_if_ready(struct graph *graph, uint32_t number, numbers *placed) {
    struct function *function = &graph->functions[number];
    if (!function->is_placed && function->waiting_calls == 0) {
        function->is_placed = true;
        PGO_PUSH(*placed, number);
    }
}

static void close_component(struct graph *graph, uint32_t head) {
    PGO_LOCAL(numbers, members);
    graph->components++;
    do {
        PGO_PUSH(members, graph->open.at[--graph->open.len]);
        graph->functions[members.at[members.len - 1]].component = graph->components;
    } while (members.at[members.len - 1] != head);

    PGO_LOCAL(call_list, calls);
    calls = span(graph, members);
    PGO_LOCAL(numbers, placed);
    PGO_FOREACH (call, calls)
        place_if_ready(graph, (*call)->caller, &placed);
    place_if_ready(graph, head, &placed);
    for (uint32_t next = 0; next < placed.len; next++) {
        uint32_t caller = placed.at[next];
        FOREACH_CALL(i, graph, caller) {
            const struct call *call = &graph->calls.at[i];
            if (call->is_spanning) {
                graph->functions[call->callee].waiting_calls--;
                place_if_ready(graph, call->callee, &placed);
            }
        }
    }
    while (placed.len)
        PGO_PUSH(graph->bottom_up, graph->names.at[placed.at[--placed.len]]);
}

/* Tarjan's strongly connected components, without recursion: chains of calls have no limit. */
static void visit(struct graph *graph, uint32_t start) {
    PGO_LOCAL(numbers, trail);
    PGO_PUSH(trail, start);
    while (trail.len) {
        uint32_t number = trail.at[trail.len - 1];
        struct function *function = &graph->functions[number];
        if (!function->visit) {
            function->visit = function->low = ++graph->visits;
            PGO_PUSH(graph->open, number);
        }
        if (function->next_call == function[1].first_call) {
            trail.len--;
            if (function->low == function->visit)
                close_component(graph, number);
            continue;
        }
        uint32_t callee_number = graph->calls.at[function->next_call].callee;
        const struct function *callee = &graph->functions[callee_number];
        if (!callee->visit) {
            PGO_PUSH(trail, callee_number);
            continue;
        }
        if (!callee->component)
            function->low = MIN(function->low, callee->low);
        function->next_call++;
    }
}

pgo_name_list pgo_call_order(struct pgo_names *names, pgo_context_nodes nodes, uint64_t cold_count) {
    struct graph graph = {0};
    list_calls(&graph, names, nodes, cold_count);
    for (uint32_t i = 0; i < graph.names.len; i++)
        if (!graph.functions[i].visit)
            visit(&graph, i);
    for (uint32_t i = 0; i < graph.names.len; i++)
        graph.names.at[i] = graph.bottom_up.at[graph.names.len - 1 - i];
    PGO_FREE(graph.calls);
    g_free(graph.functions);
    PGO_FREE(graph.open);
    PGO_FREE(graph.bottom_up);
    return graph.names;
}
