#include "cfg/islands.h"

/* An edge is worse to send a run over than any number of those of the grades before it. */
enum grade { BUSY, IDLE, UNLIKELY, GRADES };

/* An edge, as a walk from the entry or from the exits takes it. */
struct hop {
    uint32_t edge;
    uint32_t near, far; /* blocks; `near` is the one on the side where the walk began */
};

typedef PGO_VECTOR(struct hop) hops;

struct flow {
    const struct pgo_cfg *cfg;
    struct pgo_weight *blocks, *edges;
    bool *is_joined;
};

static void mark_joined(const struct flow *flow, uint32_t start) {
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

/* For each block, the last hop of its best route from the entry or, `backwards`, from an exit. `near` is
 * PGO_NO_BLOCK where the route begins, and where there is none. */
static struct hop *find_routes(const struct flow *flow, bool backwards) {
    const struct pgo_cfg *cfg = flow->cfg;
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg arrivals = {0};
    if (backwards)
        list_arrivals(cfg, &arrivals);
    struct hop *routes = g_new(struct hop, cfg->block_count);
    g_autofree bool *is_routed = g_new0(bool, cfg->block_count);
    hops queues[GRADES] = {0};
    uint32_t done[GRADES] = {0};
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        routes[block] = (struct hop){.near = PGO_NO_BLOCK, .far = block};
        if (backwards ? !pgo_neighbours(cfg->successors, block).len : block == 0)
            PGO_PUSH(queues[BUSY], routes[block]);
    }
    for (enum grade grade = BUSY; grade < GRADES;) {
        if (done[grade] == queues[grade].len) {
            grade++;
            continue;
        }
        struct hop hop = queues[grade].at[done[grade]++];
        if (is_routed[hop.far])
            continue;
        is_routed[hop.far] = true;
        routes[hop.far] = hop;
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
    return routes;
}

static void run_along(const struct flow *flow, const struct hop *routes, uint32_t island) {
    for (struct hop hop = routes[island]; hop.near != PGO_NO_BLOCK; hop = routes[hop.near]) {
        flow->edges[hop.edge].count++;
        flow->blocks[hop.near].count++;
        if (!flow->is_joined[hop.far])
            mark_joined(flow, hop.far);
        if (!flow->is_joined[hop.near])
            mark_joined(flow, hop.near);
    }
}

void pgo_cfg_join_islands(const struct pgo_cfg *cfg, struct pgo_weight *blocks, struct pgo_weight *edges) {
    g_autofree bool *is_joined = g_new0(bool, cfg->block_count);
    const struct flow flow = {cfg, blocks, edges, is_joined};
    g_autofree struct hop *ways_in = NULL;
    g_autofree struct hop *ways_out = NULL;
    mark_joined(&flow, 0);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        if (is_joined[block] || !blocks[block].count)
            continue;
        ways_in = ways_in ?: find_routes(&flow, false);
        ways_out = ways_out ?: find_routes(&flow, true);
        blocks[block].count++;
        run_along(&flow, ways_in, block);
        run_along(&flow, ways_out, block);
    }
}
