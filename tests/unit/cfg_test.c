#include "cfg/structure.h"

enum { GRAPHS = 10000, MAX_BLOCKS = 24, HUGE_BLOCKS = 200000 };

/* The naive definitions work on sets of blocks, one bit each. */
typedef uint32_t block_set;

static block_set only(uint32_t block) {
    return 1U << block;
}

static block_set reach(const struct pgo_cfg *cfg, struct pgo_adjacency adjacency, block_set start,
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
static uint32_t tightest(const struct pgo_cfg *cfg, const block_set *sets, uint32_t block,
                         uint32_t excluded) {
    uint32_t best = PGO_NO_BLOCK;
    for (uint32_t owner = 0; owner < cfg->block_count; owner++)
        if (owner != excluded && sets[owner] & only(block) &&
            (best == PGO_NO_BLOCK || __builtin_popcount(sets[owner]) < __builtin_popcount(sets[best])))
            best = owner;
    return best;
}

/* A block dominates those that its removal cuts off from the roots. */
static void check_dominators(const struct pgo_cfg *cfg, struct pgo_adjacency adjacency, block_set roots,
                             const uint32_t *actual, block_set *dominated) {
    block_set reached = reach(cfg, adjacency, roots, 0);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        dominated[block] = reached & ~reach(cfg, adjacency, roots, only(block));
    for (uint32_t block = 0; block < cfg->block_count; block++)
        g_assert_cmpuint(actual[block], ==, tightest(cfg, dominated, block, block));
}

/* A loop is a header and the blocks that reach one of its back edges without passing through it. */
static void check_loops(const struct pgo_cfg *cfg, const uint32_t *actual, const block_set *dominated) {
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

static void check_edges(const struct pgo_cfg *cfg, pgo_edges edges) {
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

static void check_graph(uint32_t block_count, pgo_edges edges) {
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

/* Broken chains with edges at random: irreducible loops, repeated edges, dead code and endless loops. */
static void test_random_graphs_match_the_definitions(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int graph = 0; graph < GRAPHS; graph++) {
        uint32_t count = 1 + g_rand_int(random) % MAX_BLOCKS;
        pgo_edges edges = {0};
        for (uint32_t extra = g_rand_int(random) % (2 * count); extra; extra--) {
            uint32_t from = g_rand_int(random) % count, to = g_rand_int(random) % count;
            PGO_PUSH(edges, (struct pgo_edge){from, to});
        }
        for (uint32_t block = 1; block < count; block++)
            if (g_rand_int(random) % 8)
                PGO_PUSH(edges, (struct pgo_edge){block - 1, block});
        check_graph(count, edges);
        PGO_FREE(edges);
    }
}

/* A chain whose second half jumps back into its first: loops nested half as deep as it is long. */
static void test_a_deep_nest_needs_no_stack(void) {
    const uint32_t last = HUGE_BLOCKS - 1;
    pgo_edges edges = {0};
    for (uint32_t block = 0; block < last; block++) {
        PGO_PUSH(edges, (struct pgo_edge){block, block + 1});
        if (block > last / 2)
            PGO_PUSH(edges, (struct pgo_edge){block, last - block});
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, HUGE_BLOCKS, edges);
    PGO_FREE(edges);

    g_autofree uint32_t *dominators = pgo_cfg_dominators(&cfg);
    g_autofree uint32_t *post_dominators = pgo_cfg_post_dominators(&cfg);
    g_autofree uint32_t *headers = pgo_cfg_loop_headers(&cfg, dominators);
    for (uint32_t block = 1; block < last; block++) {
        g_assert_cmpuint(dominators[block], ==, block - 1);
        g_assert_cmpuint(post_dominators[block], ==, block + 1);
        g_assert_cmpuint(headers[block], ==, MIN(block, last - block));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cfg/definitions", test_random_graphs_match_the_definitions);
    g_test_add_func("/cfg/deep-nest", test_a_deep_nest_needs_no_stack);
    return g_test_run();
}
