#include "cfg_oracle.h"

enum { GRAPHS = 10000, HUGE_BLOCKS = 200000 };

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
