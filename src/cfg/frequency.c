/* Wu and Larus, "Static branch frequency and program profile analysis" (1994): each loop, from the inside
 * out, is run once to learn how likely it is to come round again. */
#include "cfg/frequency.h"

#include "cfg/structure.h"

/* Of a loop that seems to have no end. */
static const double MAX_ITERATIONS = 1e9;

/* A nest of such loops would otherwise overflow. */
static const double MAX_FREQUENCY = 1e100;

struct walk {
    const struct pgo_cfg *cfg;
    const double *probabilities;
    double *frequencies;
    double *iterations; /* by header; 0 for other blocks */
    uint32_t *ranks;    /* in reverse postorder */
};

/* Runs the first of `blocks`, which are in reverse postorder, once. Returns how much comes back to it. */
static double run_once(const struct walk *walk, struct pgo_blocks blocks) {
    const struct pgo_adjacency successors = walk->cfg->successors;
    PGO_FOREACH (block, blocks)
        walk->frequencies[*block] = block == blocks.at;
    double returning = 0;
    PGO_FOREACH (block, blocks) {
        walk->frequencies[*block] =
            MIN(walk->frequencies[*block] * MAX(walk->iterations[*block], 1), MAX_FREQUENCY);
        for (uint32_t edge = successors.firsts[*block]; edge < successors.firsts[*block + 1]; edge++) {
            uint32_t next = successors.neighbours[edge];
            double flow = walk->frequencies[*block] * walk->probabilities[edge];
            if (walk->ranks[next] > walk->ranks[*block])
                walk->frequencies[next] += flow;
            else if (next == blocks.at[0])
                returning += flow;
        }
    }
    return returning;
}

/* A graph from each header to the blocks of its loop, in the given order. */
static void list_members(const struct pgo_cfg *cfg, struct pgo_blocks order, struct pgo_cfg *ret) {
    g_autofree uint32_t *dominators = pgo_cfg_dominators(cfg);
    PGO_GUARD(pgo_loops_deinit) struct pgo_loops loops;
    pgo_loops_init(&loops, cfg, dominators);
    PGO_LOCAL(pgo_edges, memberships);
    PGO_FOREACH (block, order)
        for (uint32_t loop = loops.headers[*block]; loop != PGO_NO_BLOCK; loop = loops.parents[loop])
            PGO_PUSH(memberships, (struct pgo_edge){loop, *block});
    pgo_cfg_init(ret, cfg->block_count, memberships);
}

double *pgo_cfg_frequencies(const struct pgo_cfg *cfg, const double *probabilities) {
    uint32_t reached;
    g_autofree uint32_t *order = pgo_cfg_reverse_postorder(cfg, &reached);
    g_autofree uint32_t *ranks = g_new0(uint32_t, cfg->block_count);
    for (uint32_t rank = 0; rank < reached; rank++)
        ranks[order[rank]] = rank;
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg members;
    list_members(cfg, (struct pgo_blocks){order, reached}, &members);

    g_autofree double *iterations = g_new0(double, cfg->block_count);
    const struct walk walk = {cfg, probabilities, g_new0(double, cfg->block_count), iterations, ranks};
    for (uint32_t rank = reached; rank--;) {
        struct pgo_blocks loop = pgo_neighbours(members.successors, order[rank]);
        if (loop.len) {
            double leaving = 1 - run_once(&walk, loop);
            iterations[order[rank]] = 1 / MAX(leaving, 1 / MAX_ITERATIONS);
        }
    }
    run_once(&walk, (struct pgo_blocks){order, reached});
    return walk.frequencies;
}
