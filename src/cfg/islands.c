#include "cfg/islands.h"

/* An edge is worse to send a run over than any number of those of the grades before it. */
enum grade { BUSY, IDLE, UNLIKELY, GRADES };

/* An edge, as a walk from the entry or from the exits takes it. */
struct hop {
    uint32_t edge;
    uint32_t near, far; /* blocks; `near` is the one on the side where the walk began */
};

typedef PGO_VECTOR(struct hop) hops;

/* The best ways from the entry or, backwards, from the exits. They form a tree. */
struct routes {
    struct stop {
        struct hop
            hop; /* the last of its route; `near` is PGO_NO_BLOCK where that begins, or if there is none */
        bool is_routed, is_travelled;
        uint32_t runs;          /* that are yet to be counted from here on */
    } *stops;                   /* by block */
    PGO_VECTOR(uint32_t) order; /* each after the blocks on its route */
};

struct flow {
    const struct pgo_cfg *cfg;
    struct pgo_weight *blocks, *edges;
    bool *is_joined;
};

static void mark_joined(const struct flow *flow, uint32_t start) {
    if (flow->is_joined[start])
        return;
    const struct pgo_adjacency successors = flow->cfg->successors;
    PGO_LOCAL_VECTOR(uint32_t, pending);
    flow->is_joined[start] = true;
    PGO_PUSH(pending, start);
    while (pending.len) {
        uint32_t block = pending.at[--pending.len];
        for (uint32_t edge = successors.firsts[block]; edge < successors.firsts[block + 1]; edge++) {
            uint32_t next = successors.neighbours[edge];
            if (flow->edges[edge].count && !flow->is_joined[next]) {
                flow->is_joined[next] = true;
                PGO_PUSH(pending, next);
            }
        }
    }
}

static enum grade grade_of(struct pgo_weight edge) {
    if (edge.is_unlikely)
        return UNLIKELY;
    return edge.count ? BUSY : IDLE;
}

/* A graph from each block to the numbers of the edges that lead into it, which stand in for blocks. */
static void list_arrivals(const struct pgo_cfg *cfg, struct pgo_cfg *ret) {
    uint32_t edge_count = cfg->successors.firsts[cfg->block_count];
    PGO_LOCAL(pgo_edges, arrivals);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        PGO_PUSH(arrivals, (struct pgo_edge){cfg->successors.neighbours[edge], edge});
    pgo_cfg_init(ret, MAX(cfg->block_count, edge_count), arrivals);
}

static void routes_init(struct routes *routes, const struct flow *flow, bool backwards) {
    const struct pgo_cfg *cfg = flow->cfg;
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg arrivals = {0};
    if (backwards)
        list_arrivals(cfg, &arrivals);
    struct stop *stops = routes->stops = g_new(struct stop, cfg->block_count);
    hops queues[GRADES] = {0};
    uint32_t done[GRADES] = {0};
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        stops[block] = (struct stop){.hop = {.near = PGO_NO_BLOCK, .far = block}};
        if (backwards ? !pgo_neighbours(cfg->successors, block).len : block == 0)
            PGO_PUSH(queues[BUSY], stops[block].hop);
    }
    for (enum grade grade = BUSY; grade < GRADES;) {
        if (done[grade] == queues[grade].len) {
            grade++;
            continue;
        }
        struct hop hop = queues[grade].at[done[grade]++];
        if (stops[hop.far].is_routed)
            continue;
        stops[hop.far] = (struct stop){hop, .is_routed = true};
        PGO_PUSH(routes->order, hop.far);
        struct pgo_blocks next = pgo_neighbours(backwards ? cfg->predecessors : cfg->successors, hop.far);
        for (uint32_t i = 0; i < next.len; i++) {
            uint32_t edge = backwards ? pgo_neighbours(arrivals.successors, hop.far).at[i]
                                      : cfg->successors.firsts[hop.far] + i;
            PGO_PUSH(queues[grade_of(flow->edges[edge])], (struct hop){edge, hop.far, next.at[i]});
        }
        grade = BUSY;
    }
    for (enum grade grade = BUSY; grade < GRADES; grade++)
        PGO_FREE(queues[grade]);
}

static void routes_deinit(struct routes *routes) {
    g_free(routes->stops);
    PGO_FREE(routes->order);
}

static void count_runs(const struct flow *flow, struct hop hop, uint32_t runs) {
    flow->edges[hop.edge].count += runs;
    flow->blocks[hop.near].count += runs;
}

/* A run stops where an earlier one has been, since it can join nothing more there. */
static void start_run(const struct flow *flow, const struct routes *routes, uint32_t island) {
    struct stop *stop = &routes->stops[island];
    for (; stop->hop.near != PGO_NO_BLOCK && !stop->is_travelled; stop = &routes->stops[stop->hop.near]) {
        stop->is_travelled = true;
        count_runs(flow, stop->hop, 1);
        mark_joined(flow, stop->hop.far);
        mark_joined(flow, stop->hop.near);
    }
    stop->runs++;
}

static void finish_runs(const struct flow *flow, const struct routes *routes) {
    for (uint32_t i = routes->order.len; i--;) {
        const struct stop *stop = &routes->stops[routes->order.at[i]];
        if (stop->hop.near != PGO_NO_BLOCK) {
            count_runs(flow, stop->hop, stop->runs);
            routes->stops[stop->hop.near].runs += stop->runs;
        }
    }
}

void pgo_cfg_join_islands(const struct pgo_cfg *cfg, struct pgo_weight *blocks, struct pgo_weight *edges) {
    g_autofree bool *is_joined = g_new0(bool, cfg->block_count);
    const struct flow flow = {cfg, blocks, edges, is_joined};
    PGO_GUARD(routes_deinit) struct routes ways_in = {0}, ways_out = {0};
    mark_joined(&flow, 0);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        if (is_joined[block] || !blocks[block].count)
            continue;
        if (!ways_in.stops) {
            routes_init(&ways_in, &flow, false);
            routes_init(&ways_out, &flow, true);
        }
        blocks[block].count++;
        start_run(&flow, &ways_in, block);
        start_run(&flow, &ways_out, block);
    }
    finish_runs(&flow, &ways_in);
    finish_runs(&flow, &ways_out);
}
