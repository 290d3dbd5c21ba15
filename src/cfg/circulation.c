/* The primal-dual method (Ahuja, Magnanti and Orlin, "Network flows", section 9.8). Every arc starts with the
 * flow that it prefers, which leaves some nodes in surplus and others short. Each round prices the nodes by
 * their distance from a surplus, and then moves all that it can along steps that these prices make free.
 *
 * Optima often tie. Flow therefore moves in waves that divide evenly wherever they can, after Karzanov's
 * "Determining the maximal flow in a network by the method of preflows" (1974). */
#include "cfg/circulation.h"

#include "cfg/cfg.h"

#define UNBOUNDED INT64_MAX

/* Serving the nearest shortage first shares ties the most evenly, but takes a round for each distance. */
enum { MAX_FAIR_ROUNDS = 24 };

/* In one round, and to one node by one wave. */
enum { MAX_DEEP_WAVES = 16, MAX_VISITS = 8 };

/* A way to move flow out of a node: along an arc or against it. */
struct step {
    struct pgo_arc *arc;
    uint32_t to;
    bool is_forward;
};

/* What a wave has found out about a node. */
enum state {
    UNSEEN,
    PENDING,
    LIVE,  /* legs lead from it to a node that is short, or it is one */
    STUCK, /* it may only have led back to where the wave came from, so another visit may find more */
};

struct node {
    int64_t surplus, price, distance;
    uint32_t wave; /* the latest in which free steps might lead from it to a node that is short */
    /* Of that wave: */
    uint32_t next_step;
    uint32_t first_leg, leg_count;
    uint8_t visits;
    enum state state : 8;
    int64_t offered, accepted, absorbed;
};

/* A free step that a wave takes. */
struct leg {
    struct step step;
    int64_t offered;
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
    PGO_VECTOR(uint32_t) sources, sinks; /* in surplus, and short */
    uint32_t wave;
    PGO_VECTOR(uint32_t) pending, live; /* each live node comes after those that its legs lead to */
    PGO_VECTOR(struct leg) legs;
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
    *network =
        (struct network){.node_count = node_count, .nodes = nodes, .first_steps = firsts, .steps = steps};
    for (uint32_t node = 0; node < node_count; node++) {
        if (nodes[node].surplus > 0)
            PGO_PUSH(network->sources, node);
        else if (nodes[node].surplus < 0)
            PGO_PUSH(network->sinks, node);
    }
}

static void network_deinit(struct network *network) {
    g_free(network->nodes);
    g_free(network->first_steps);
    g_free(network->steps);
    PGO_FREE(network->heap);
    PGO_FREE(network->sources);
    PGO_FREE(network->sinks);
    PGO_FREE(network->pending);
    PGO_FREE(network->live);
    PGO_FREE(network->legs);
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
    bool is_above = step.is_forward ? excess >= 0 : excess > 0;
    int64_t slope = is_above ? up : -down;
    return (step.is_forward ? slope : -slope) + network->nodes[from].price - network->nodes[step.to].price;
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

/* Dijkstra's algorithm, as far as the nearest node that is short, or the farthest. Waves stay within its
 * reach. */
static void raise_prices(struct network *network, bool only_to_nearest) {
    struct node *nodes = network->nodes;
    int64_t shortages = only_to_nearest ? 1 : network->sinks.len;
    for (uint32_t node = 0; node < network->node_count; node++)
        nodes[node].distance = UNBOUNDED;
    network->heap.len = 0;
    PGO_FOREACH (source, network->sources) {
        nodes[*source].distance = 0;
        heap_push(network, (struct queued){0, *source});
    }
    network->wave++;
    int64_t reach = UNBOUNDED, farthest = 0;
    while (network->heap.len && network->heap.at[0].distance <= reach) {
        struct queued near = heap_pop(network);
        if (near.distance > nodes[near.node].distance)
            continue;
        nodes[near.node].wave = network->wave;
        farthest = near.distance;
        shortages -= nodes[near.node].surplus < 0;
        if (shortages == 0)
            reach = near.distance;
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
        nodes[node].price += MIN(nodes[node].distance, farthest);
}

/* The course of a wave */

static void admit(struct network *network, uint32_t index) {
    struct node *node = &network->nodes[index];
    node->wave = network->wave;
    node->state = UNSEEN;
    node->visits = 0;
    PGO_PUSH(network->pending, index);
}

/* Admits to a new wave the nodes of the last that still have a free way to a node that is short. No other can
 * regain one in this round. */
static void narrow_down(struct network *network) {
    uint32_t last = network->wave++;
    PGO_FOREACH (sink, network->sinks)
        if (network->nodes[*sink].wave == last)
            admit(network, *sink);
    while (network->pending.len) {
        uint32_t index = network->pending.at[--network->pending.len];
        for (uint32_t i = network->first_steps[index]; i < network->first_steps[index + 1]; i++) {
            struct step back = network->steps[i];
            if (network->nodes[back.to].wave == last &&
                is_free(network, back.to, (struct step){back.arc, index, !back.is_forward}))
                admit(network, back.to);
        }
    }
}

static bool arrive(struct network *network, uint32_t index) {
    struct node *node = &network->nodes[index];
    if (node->wave != network->wave || node->state == PENDING || node->state == LIVE ||
        node->visits == MAX_VISITS)
        return false;
    node->visits++;
    node->next_step = network->first_steps[index];
    node->state = PENDING;
    PGO_PUSH(network->pending, index);
    return true;
}

/* Gives the node legs to the nodes that are live already, so that they form no cycle. */
static void leave(struct network *network, uint32_t index) {
    struct node *node = &network->nodes[index];
    node->first_leg = network->legs.len;
    for (uint32_t i = network->first_steps[index]; i < network->first_steps[index + 1]; i++) {
        const struct node *next = &network->nodes[network->steps[i].to];
        if (next->state == LIVE && next->wave == network->wave && is_free(network, index, network->steps[i]))
            PGO_PUSH(network->legs, (struct leg){network->steps[i], 0});
    }
    node->leg_count = network->legs.len - node->first_leg;
    node->state = node->leg_count || node->surplus < 0 ? LIVE : STUCK;
    node->offered = MAX(node->surplus, 0);
    if (node->state == LIVE)
        PGO_PUSH(network->live, index);
}

/* Returns whether it has arrived at another node. */
static bool go_on(struct network *network, uint32_t index) {
    struct node *node = &network->nodes[index];
    while (node->next_step < network->first_steps[index + 1]) {
        struct step step = network->steps[node->next_step++];
        if (is_free(network, index, step) && arrive(network, step.to))
            return true;
    }
    return false;
}

/* Depth first, the wave takes long ways as well as short ones. */
static void chart_deep_wave(struct network *network) {
    PGO_FOREACH (source, network->sources) {
        arrive(network, *source);
        while (network->pending.len)
            if (!go_on(network, network->pending.at[network->pending.len - 1]))
                leave(network, network->pending.at[--network->pending.len]);
    }
}

/* Breadth first, it takes all the shortest ways, and so cannot be led into a bottleneck time and again. */
static void chart_broad_wave(struct network *network) {
    PGO_FOREACH (source, network->sources)
        arrive(network, *source);
    for (uint32_t done = 0; done < network->pending.len;)
        done += !go_on(network, network->pending.at[done]);
    while (network->pending.len)
        leave(network, network->pending.at[--network->pending.len]);
}

/* A wave */

/* Takes one of `ways` equal shares from `left`, but no more than `limit`. */
static int64_t take_share(int64_t *left, uint32_t ways, int64_t limit) {
    int64_t share = MIN((*left + ways - 1) / ways, limit);
    *left -= share;
    return share;
}

static void offer(struct network *network, struct node *node) {
    int64_t left = node->offered;
    node->absorbed = node->surplus < 0 ? take_share(&left, node->leg_count + 1, -node->surplus) : 0;
    for (uint32_t i = 0; i < node->leg_count; i++) {
        struct leg *leg = &network->legs.at[node->first_leg + i];
        leg->offered = take_share(&left, node->leg_count - i, room(leg->step));
        network->nodes[leg->step.to].offered += leg->offered;
    }
}

/* Of `amount` that the node was offered, the part that it accepts: all offers are cut alike. */
static int64_t claim(struct node *node, int64_t amount) {
    int64_t part = node->accepted == node->offered
                       ? amount
                       : (int64_t)((__int128)amount * node->accepted / node->offered);
    node->offered -= amount;
    node->accepted -= part;
    return part;
}

static void accept(struct network *network, struct node *node) {
    node->accepted = node->absorbed;
    for (uint32_t i = 0; i < node->leg_count; i++) {
        struct leg leg = network->legs.at[node->first_leg + i];
        int64_t amount = claim(&network->nodes[leg.step.to], leg.offered);
        leg.step.arc->flow += leg.step.is_forward ? amount : -amount;
        node->accepted += amount;
    }
    node->surplus += node->surplus > 0 ? -claim(node, node->surplus) : node->absorbed;
}

/* Returns false if no free steps lead from a surplus to a node that is short. */
static bool send_wave(struct network *network, bool is_deep) {
    narrow_down(network);
    network->live.len = network->legs.len = 0;
    (is_deep ? chart_deep_wave : chart_broad_wave)(network);
    for (uint32_t i = network->live.len; i--;)
        offer(network, &network->nodes[network->live.at[i]]);
    PGO_FOREACH (node, network->live)
        accept(network, &network->nodes[*node]);
    PGO_FILTER(source, network->sources, network->nodes[*source].surplus);
    PGO_FILTER(sink, network->sinks, network->nodes[*sink].surplus);
    return network->live.len;
}

void pgo_circulate(uint32_t node_count, pgo_arcs arcs) {
    PGO_GUARD(network_deinit) struct network network;
    network_init(&network, node_count, arcs);
    /* No flow at all is a circulation, so a surplus always finds a way. */
    for (unsigned rounds = 0; network.sources.len; rounds++) {
        bool is_fair = rounds < MAX_FAIR_ROUNDS;
        raise_prices(&network, is_fair);
        for (unsigned waves = 0; send_wave(&network, is_fair && waves < MAX_DEEP_WAVES);)
            waves++;
    }
}
