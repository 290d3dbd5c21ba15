/* The primal-dual method (Ahuja, Magnanti and Orlin, "Network flows", section 9.8). Every arc starts with the
 * flow that it prefers, which leaves some nodes in surplus and others short. Each round prices the nodes by
 * their distance from a surplus, and then moves all that it can along steps that these prices make free.
 * Costs take few values, so there are few rounds. */
#include "cfg/circulation.h"

#include "cfg/cfg.h"

#define UNBOUNDED INT64_MAX
#define UNREACHED UINT32_MAX

/* A way to move flow out of a node: along an arc or against it. */
struct step {
    struct pgo_arc *arc;
    uint32_t to;
    bool is_forward;
};

struct node {
    int64_t surplus, price, distance;
    uint32_t level;     /* in steps from a surplus */
    uint32_t next_step; /* those before it lead nowhere at this level */
};

struct queued {
    int64_t distance;
    uint32_t node;
};

struct network {
    uint32_t node_count;
    struct node *nodes;
    uint32_t *first_steps; /* node n's end where those of n + 1 begin */
    struct step *steps;
    PGO_VECTOR(struct queued) heap;
    PGO_VECTOR(uint32_t) sources, queue, path;
};

static void network_init(struct network *network, uint32_t node_count, pgo_arcs arcs) {
    struct node *nodes = g_new0(struct node, node_count);
    uint32_t *firsts = g_new0(uint32_t, node_count + 1);
    PGO_FOREACH (arc, arcs) {
        arc->flow = arc->preferred;
        nodes[arc->from].surplus -= arc->flow;
        nodes[arc->to].surplus += arc->flow;
        firsts[arc->from]++;
        firsts[arc->to]++;
    }
    for (uint32_t node = 0; node < node_count; node++)
        firsts[node + 1] += firsts[node];
    struct step *steps = g_new(struct step, 2 * (size_t)arcs.len + 1);
    for (uint32_t i = arcs.len; i--;) {
        struct pgo_arc *arc = &arcs.at[i];
        steps[--firsts[arc->to]] = (struct step){arc, arc->from, false};
        steps[--firsts[arc->from]] = (struct step){arc, arc->to, true};
    }
    *network = (struct network){.node_count = node_count, .nodes = nodes, .first_steps = firsts, .steps = steps};
    for (uint32_t node = 0; node < node_count; node++)
        if (nodes[node].surplus > 0)
            PGO_PUSH(network->sources, node);
}

static void network_deinit(struct network *network) {
    g_free(network->nodes);
    g_free(network->first_steps);
    g_free(network->steps);
    PGO_FREE(network->heap);
    PGO_FREE(network->sources);
    PGO_FREE(network->queue);
    PGO_FREE(network->path);
}

/* How much the step can move before its cost changes. */
static int64_t room(struct step step) {
    int64_t excess = step.arc->flow - step.arc->preferred;
    if (step.is_forward)
        return excess < 0 ? -excess : UNBOUNDED;
    return excess > 0 ? excess : step.arc->flow;
}

/* Never negative for a step with room. */
static int64_t reduced_cost(const struct network *network, uint32_t from, struct step step) {
    int64_t excess = step.arc->flow - step.arc->preferred, up = step.arc->up, down = step.arc->down;
    int64_t cost = step.is_forward ? (excess < 0 ? -down : up) : (excess > 0 ? -up : down);
    return cost + network->nodes[from].price - network->nodes[step.to].price;
}

static bool is_free(const struct network *network, uint32_t from, struct step step) {
    return room(step) && reduced_cost(network, from, step) == 0;
}

/* Pricing */

static void heap_push(struct network *network, struct queued item) {
    PGO_PUSH(network->heap, item);
    struct queued *heap = network->heap.at;
    uint32_t at = network->heap.len - 1;
    for (; at && heap[(at - 1) / 2].distance > item.distance; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

static struct queued heap_pop(struct network *network) {
    struct queued *heap = network->heap.at, least = heap[0], last = heap[--network->heap.len];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < network->heap.len; at = child) {
        child += child + 1 < network->heap.len && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

/* Dijkstra's algorithm, as far as the nearest node that is short. */
static void raise_prices(struct network *network) {
    struct node *nodes = network->nodes;
    for (uint32_t node = 0; node < network->node_count; node++)
        nodes[node].distance = UNBOUNDED;
    network->heap.len = 0;
    PGO_FOREACH (source, network->sources) {
        nodes[*source].distance = 0;
        heap_push(network, (struct queued){0, *source});
    }
    struct queued near;
    while (near = heap_pop(network), nodes[near.node].surplus >= 0) {
        if (near.distance > nodes[near.node].distance)
            continue;
        for (uint32_t i = network->first_steps[near.node]; i < network->first_steps[near.node + 1]; i++) {
            struct step step = network->steps[i];
            int64_t distance = near.distance + reduced_cost(network, near.node, step);
            if (room(step) && distance < nodes[step.to].distance) {
                nodes[step.to].distance = distance;
                heap_push(network, (struct queued){distance, step.to});
            }
        }
    }
    for (uint32_t node = 0; node < network->node_count; node++)
        nodes[node].price += MIN(nodes[node].distance, near.distance);
}

/* Moving flow for free, by Dinic's algorithm */

/* Returns whether free steps lead to a node that is short. */
static bool assign_levels(struct network *network) {
    struct node *nodes = network->nodes;
    PGO_FOREACH (reached, network->queue)
        nodes[*reached].level = UNREACHED;
    network->queue.len = 0;
    PGO_FOREACH (source, network->sources) {
        nodes[*source].level = 0;
        PGO_PUSH(network->queue, *source);
    }
    bool has_outlet = false;
    for (uint32_t done = 0; done < network->queue.len; done++) {
        uint32_t node = network->queue.at[done];
        has_outlet |= nodes[node].surplus < 0;
        nodes[node].next_step = network->first_steps[node];
        for (uint32_t i = network->first_steps[node]; i < network->first_steps[node + 1]; i++) {
            struct step step = network->steps[i];
            if (nodes[step.to].level == UNREACHED && is_free(network, node, step)) {
                nodes[step.to].level = nodes[node].level + 1;
                PGO_PUSH(network->queue, step.to);
            }
        }
    }
    return has_outlet;
}

static struct step step_from(const struct network *network, uint32_t node) {
    return network->steps[network->nodes[node].next_step];
}

static bool find_step(struct network *network, uint32_t from) {
    struct node *node = &network->nodes[from];
    for (; node->next_step < network->first_steps[from + 1]; node->next_step++) {
        struct step step = step_from(network, from);
        if (network->nodes[step.to].level == node->level + 1 && is_free(network, from, step))
            return true;
    }
    return false;
}

/* The path holds the nodes before `sink`. */
static void move_along_path(struct network *network, uint32_t sink) {
    struct node *first = &network->nodes[network->path.at[0]], *last = &network->nodes[sink];
    int64_t amount = MIN(first->surplus, -last->surplus);
    PGO_FOREACH (node, network->path)
        amount = MIN(amount, room(step_from(network, *node)));
    PGO_FOREACH (node, network->path) {
        struct step step = step_from(network, *node);
        step.arc->flow += step.is_forward ? amount : -amount;
    }
    first->surplus -= amount;
    last->surplus += amount;
}

static void drain(struct network *network, uint32_t source) {
    network->path.len = 0;
    for (uint32_t at = source; network->nodes[source].surplus;) {
        if (network->nodes[at].surplus < 0) {
            move_along_path(network, at);
            network->path.len = 0;
            at = source;
        } else if (find_step(network, at)) {
            PGO_PUSH(network->path, at);
            at = step_from(network, at).to;
        } else if (network->path.len) {
            at = network->path.at[--network->path.len];
            network->nodes[at].next_step++;
        } else {
            return;
        }
    }
}

void pgo_circulate(uint32_t node_count, pgo_arcs arcs) {
    PGO_GUARD(network_deinit) struct network network;
    network_init(&network, node_count, arcs);
    for (uint32_t node = 0; node < node_count; node++)
        network.nodes[node].level = UNREACHED;
    /* No flow at all is a circulation, so a surplus always finds a way. */
    while (network.sources.len) {
        raise_prices(&network);
        while (assign_levels(&network)) {
            PGO_FOREACH (source, network.sources)
                drain(&network, *source);
            PGO_FILTER(source, network.sources, network.nodes[*source].surplus);
        }
    }
}
