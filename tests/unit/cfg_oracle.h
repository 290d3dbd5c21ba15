/* Checks what cfg/ makes of a graph against the definitions. The fuzzer uses it too. */
#pragma once

#include "cfg/flow.h"
#include "cfg/structure.h"

/* Of the graphs that check_graph() takes. */
enum { MAX_BLOCKS = 24 };

/* The naive definitions work on sets of blocks, one bit each. */
typedef uint32_t block_set;

static inline block_set only(uint32_t block) {
    return 1U << block;
}

static inline block_set reach(const struct pgo_cfg *cfg, struct pgo_adjacency adjacency, block_set start,
                              block_set avoided) {
    block_set reached = start & ~avoided;
    for (block_set before = 0; before != reached;) {
        before = reached;
        for (uint32_t block = 0; block < cfg->block_count; block++) {
            struct pgo_blocks next = pgo_neighbours(adjacency, block);
            for (uint32_t i = 0; i < next.len && reached & only(block); i++)
                reached |= only(next.at[i]) & ~avoided;
        }
    }
    return reached;
}

/* The owner of the smallest of `sets` that holds `block`, other than `excluded`. */
static inline uint32_t tightest(const struct pgo_cfg *cfg, const block_set *sets, uint32_t block,
                                uint32_t excluded) {
    uint32_t best = PGO_NO_BLOCK;
    for (uint32_t owner = 0; owner < cfg->block_count; owner++)
        if (owner != excluded && sets[owner] & only(block) &&
            (best == PGO_NO_BLOCK || __builtin_popcount(sets[owner]) < __builtin_popcount(sets[best])))
            best = owner;
    return best;
}

/* A block dominates those that its removal cuts off from the roots. */
static inline void check_dominators(const struct pgo_cfg *cfg, struct pgo_adjacency adjacency,
                                    block_set roots, const uint32_t *actual, block_set *dominated) {
    block_set reached = reach(cfg, adjacency, roots, 0);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        dominated[block] = reached & ~reach(cfg, adjacency, roots, only(block));
    for (uint32_t block = 0; block < cfg->block_count; block++)
        g_assert_cmpuint(actual[block], ==, tightest(cfg, dominated, block, block));
}

/* A loop is a header and the blocks that reach one of its back edges without passing through it. */
static inline void check_loops(const struct pgo_cfg *cfg, const uint32_t *actual,
                               const block_set *dominated) {
    block_set loops[MAX_BLOCKS] = {0};
    for (uint32_t header = 0; header < cfg->block_count; header++) {
        struct pgo_blocks latches = pgo_neighbours(cfg->predecessors, header);
        for (uint32_t i = 0; i < latches.len; i++)
            if (dominated[header] & only(latches.at[i]))
                loops[header] |=
                    only(header) |
                    (reach(cfg, cfg->predecessors, only(latches.at[i]), only(header)) & dominated[0]);
    }
    for (uint32_t block = 0; block < cfg->block_count; block++)
        g_assert_cmpuint(actual[block], ==, tightest(cfg, loops, block, PGO_NO_BLOCK));
}

static inline void check_edges(const struct pgo_cfg *cfg, pgo_edges edges) {
    uint32_t out[MAX_BLOCKS] = {0}, in[MAX_BLOCKS] = {0};
    PGO_FOREACH (edge, edges) {
        g_assert_cmpuint(pgo_neighbours(cfg->successors, edge->from).at[out[edge->from]++], ==, edge->to);
        g_assert_cmpuint(pgo_neighbours(cfg->predecessors, edge->to).at[in[edge->to]++], ==, edge->from);
    }
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        g_assert_cmpuint(pgo_neighbours(cfg->successors, block).len, ==, out[block]);
        g_assert_cmpuint(pgo_neighbours(cfg->predecessors, block).len, ==, in[block]);
    }
}

static inline void check_graph(uint32_t block_count, pgo_edges edges) {
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, block_count, edges);
    check_edges(&cfg, edges);

    block_set dominated[MAX_BLOCKS] = {0};
    g_autofree uint32_t *dominators = pgo_cfg_dominators(&cfg);
    check_dominators(&cfg, cfg.successors, only(0), dominators, dominated);
    g_autofree uint32_t *headers = pgo_cfg_loop_headers(&cfg, dominators);
    check_loops(&cfg, headers, dominated);

    block_set exits = 0;
    for (uint32_t block = 0; block < block_count; block++)
        exits |= pgo_neighbours(cfg.successors, block).len ? 0 : only(block);
    g_autofree uint32_t *post_dominators = pgo_cfg_post_dominators(&cfg);
    check_dominators(&cfg, cfg.predecessors, exits, post_dominators, dominated);
}

static inline bool *reached_over_taken_edges(const struct pgo_cfg *cfg, const struct pgo_weight *edges) {
    PGO_LOCAL(pgo_edges, taken);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        for (uint32_t edge = cfg->successors.firsts[block]; edge < cfg->successors.firsts[block + 1]; edge++)
            if (edges[edge].count)
                PGO_PUSH(taken, (struct pgo_edge){block, cfg->successors.neighbours[edge]});
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg run;
    pgo_cfg_init(&run, cfg->block_count, taken);
    return pgo_cfg_reached(&run);
}

/* The blocks move up by one, since a search from the exits needs one place to start. */
static inline bool *leads_to_an_exit(const struct pgo_cfg *cfg) {
    PGO_LOCAL(pgo_edges, edges);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        struct pgo_blocks successors = pgo_neighbours(cfg->successors, block);
        if (!successors.len)
            PGO_PUSH(edges, (struct pgo_edge){0, block + 1});
        PGO_FOREACH (next, successors)
            PGO_PUSH(edges, (struct pgo_edge){*next + 1, block + 1});
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg reversed;
    pgo_cfg_init(&reversed, cfg->block_count + 1, edges);
    return pgo_cfg_reached(&reversed);
}

/* The counts are those of some runs, each of which goes from the entry to an exit, or into an endless loop.
 */
static inline void check_flow(const struct pgo_cfg *cfg, const struct pgo_weight *blocks,
                              const struct pgo_weight *edges) {
    const uint32_t *firsts = cfg->successors.firsts;
    g_autofree uint64_t *arrivals = g_new0(uint64_t, cfg->block_count);
    g_autofree bool *can_leave = leads_to_an_exit(cfg), *has_run = reached_over_taken_edges(cfg, edges);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        uint64_t departures = 0;
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++) {
            departures += edges[edge].count;
            arrivals[cfg->successors.neighbours[edge]] += edges[edge].count;
        }
        g_assert_cmpuint(departures, <=, blocks[block].count);
        if (firsts[block] < firsts[block + 1] && can_leave[block + 1])
            g_assert_cmpuint(departures, ==, blocks[block].count);
    }
    g_assert_cmpuint(arrivals[0], <=, blocks[0].count);
    for (uint32_t block = 1; block < cfg->block_count; block++) {
        g_assert_cmpuint(arrivals[block], ==, blocks[block].count);
        g_assert_cmpint(has_run[block], ==, blocks[block].count > 0);
    }
}
