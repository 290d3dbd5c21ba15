#include "cfg/circulation.h"
#include "cfg/frequency.h"
#include "cfg_oracle.h"

enum { GRAPHS = 3000, MAX_NODES = 16, HUGE_BLOCKS = 3000 };

/* A circulation is the cheapest if no cycle of changes by one unit saves anything (Bellman and Ford). */
static bool can_be_improved(uint32_t node_count, pgo_arcs arcs) {
    int64_t distances[MAX_NODES] = {0};
    bool has_changed = true;
    for (uint32_t round = 0; has_changed && round <= node_count; round++) {
        has_changed = false;
        PGO_FOREACH (arc, arcs) {
            int64_t up = arc->up, down = arc->down;
            int64_t forth = distances[arc->from] + (arc->flow < arc->preferred ? -down : up);
            has_changed |= forth < distances[arc->to];
            distances[arc->to] = MIN(distances[arc->to], forth);
            int64_t back = distances[arc->to] + (arc->flow > arc->preferred ? -up : down);
            if (arc->flow && back < distances[arc->from]) {
                distances[arc->from] = back;
                has_changed = true;
            }
        }
    }
    return has_changed;
}

static uint64_t random_count(GRand *random) {
    return (uint64_t)(g_rand_int(random) % 100) << (g_rand_int(random) % 4 * 12);
}

static void test_circulations_are_the_cheapest(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < GRAPHS; i++) {
        uint32_t count = 1 + g_rand_int(random) % MAX_NODES;
        PGO_LOCAL(pgo_arcs, arcs);
        for (uint32_t left = g_rand_int(random) % (3 * count); left; left--)
            PGO_PUSH(arcs, (struct pgo_arc){g_rand_int(random) % count, g_rand_int(random) % count,
                                            g_rand_int(random) % 4, g_rand_int(random) % 4,
                                            .preferred = (int64_t)random_count(random)});
        pgo_circulate(count, arcs);
        int64_t surpluses[MAX_NODES] = {0};
        PGO_FOREACH (arc, arcs) {
            g_assert_cmpint(arc->flow, >=, 0);
            surpluses[arc->from] -= arc->flow;
            surpluses[arc->to] += arc->flow;
        }
        for (uint32_t node = 0; node < count; node++)
            g_assert_cmpint(surpluses[node], ==, 0);
        g_assert_false(can_be_improved(count, arcs));
    }
}

/* Every block lies on a way from the entry to the last one. */
static void random_cfg(GRand *random, uint32_t count, uint32_t reach, struct pgo_cfg *ret) {
    PGO_LOCAL(pgo_edges, edges);
    for (uint32_t block = 0; block + 1 < count; block++) {
        PGO_PUSH(edges, (struct pgo_edge){block, block + 1});
        int64_t target = (int64_t)block + g_rand_int_range(random, -(int)reach, (int)reach);
        if (g_rand_boolean(random))
            PGO_PUSH(edges, (struct pgo_edge){block, CLAMP(target, 1, count - 1)});
    }
    pgo_cfg_init(ret, count, edges);
}

static void check_inference(GRand *random, uint32_t count) {
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    random_cfg(random, count, MAX_NODES, &cfg);
    const uint32_t *firsts = cfg.successors.firsts;
    g_autofree struct pgo_weight *blocks = g_new0(struct pgo_weight, count);
    g_autofree struct pgo_weight *edges = g_new0(struct pgo_weight, firsts[count] + 1);
    for (uint32_t block = 0; block < count; block++)
        if (g_rand_boolean(random))
            blocks[block] = (struct pgo_weight){.count = random_count(random), .is_known = true};
    pgo_cfg_infer_flow(&cfg, &PGO_SAMPLE_LOADER_COSTS, blocks, edges);
    check_flow(&cfg, blocks, edges);
}

static void test_inferred_flow_is_that_of_some_runs(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < GRAPHS; i++)
        check_inference(random, 1 + g_rand_int(random) % MAX_NODES);
    check_inference(random, HUGE_BLOCKS);
}

static uint64_t cost_of_inference(const struct pgo_cfg *cfg, const struct pgo_weight *given,
                                  bool knows_edges) {
    const struct pgo_inference_costs costs = {.entry = {2, 3, 2, 0}, .block = {2, 3, 2, 0}};
    g_autofree struct pgo_weight *blocks = g_memdup2(given, cfg->block_count * sizeof *given);
    uint32_t edge_count = cfg->successors.firsts[cfg->block_count];
    g_autofree struct pgo_weight *edges = g_new(struct pgo_weight, edge_count + 1);
    for (uint32_t edge = 0; edge < edge_count; edge++)
        edges[edge] = (struct pgo_weight){.is_known = knows_edges};
    pgo_cfg_infer_flow(cfg, &costs, blocks, edges);
    uint64_t cost = 0;
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        uint64_t before = given[block].count, after = blocks[block].count;
        if (given[block].is_known)
            cost += after > before ? costs.block.up * (after - before) : costs.block.down * (before - after);
    }
    return cost;
}

/* Known edges all get arcs, though they cost nothing. The graphs have no loops, and so no islands. */
static void test_edges_without_arcs_leave_the_optimum(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < GRAPHS; i++) {
        uint32_t count = 1 + g_rand_int(random) % MAX_NODES;
        struct pgo_weight blocks[MAX_NODES] = {0};
        PGO_LOCAL(pgo_edges, edges);
        for (uint32_t block = 0; block < count; block++) {
            for (uint32_t ways = block + 1 < count ? g_rand_int(random) % 3 : 0; ways; ways--)
                PGO_PUSH(edges,
                         (struct pgo_edge){block, block + 1 + g_rand_int(random) % (count - block - 1)});
            if (g_rand_boolean(random))
                blocks[block] = (struct pgo_weight){.count = random_count(random), .is_known = true};
        }
        PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
        pgo_cfg_init(&cfg, count, edges);
        g_assert_cmpuint(cost_of_inference(&cfg, blocks, false), ==, cost_of_inference(&cfg, blocks, true));
    }
}

static void init_from(struct pgo_cfg *cfg, uint32_t count, struct pgo_edge *edges, uint32_t edge_count) {
    pgo_cfg_init(cfg, count, (pgo_edges){edges, edge_count, 0});
}

static void test_unknown_ways_share_evenly_whatever_their_length(void) {
    struct pgo_edge list[] = {{0, 1}, {0, 3}, {1, 2}, {2, 3}};
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    init_from(&cfg, 4, list, G_N_ELEMENTS(list));
    struct pgo_weight blocks[4] = {[0] = {100, .is_known = true}, [3] = {100, .is_known = true}},
                      edges[4] = {0};
    pgo_cfg_infer_flow(&cfg, &PGO_SAMPLE_LOADER_COSTS, blocks, edges);
    for (int edge = 0; edge < 4; edge++)
        g_assert_cmpuint(edges[edge].count, ==, 50);
}

static void test_an_endless_loop_keeps_its_counts(void) {
    struct pgo_edge list[] = {{0, 1}, {1, 2}, {1, 1}, {2, 1}};
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    init_from(&cfg, 3, list, G_N_ELEMENTS(list));
    struct pgo_weight blocks[3] = {[1] = {100, .is_known = true}, [2] = {30, .is_known = true}},
                      edges[4] = {0};
    pgo_cfg_infer_flow(&cfg, &PGO_SAMPLE_LOADER_COSTS, blocks, edges);
    g_assert_cmpuint(edges[0].count, ==, 1);
    g_assert_cmpuint(edges[1].count, ==, 30);
    g_assert_cmpuint(edges[2].count, ==, 70);
}

static void test_the_run_into_an_endless_loop_is_not_spread(void) {
    struct pgo_edge list[] = {{0, 1}, {1, 2}, {1, 3}, {2, 4}, {3, 4}, {4, 1}};
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    init_from(&cfg, 5, list, G_N_ELEMENTS(list));
    struct pgo_weight blocks[5] = {[1] = {100, .is_known = true}, [4] = {100, .is_known = true}},
                      edges[6] = {0};
    pgo_cfg_infer_flow(&cfg, &PGO_SAMPLE_LOADER_COSTS, blocks, edges);
    check_flow(&cfg, blocks, edges);
}

static void test_frequencies_multiply_in_nested_loops(void) {
    struct pgo_edge list[] = {{0, 1}, {1, 2}, {2, 2}, {2, 3}, {3, 1}, {3, 4}};
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    init_from(&cfg, 5, list, G_N_ELEMENTS(list));
    g_autofree double *frequencies = pgo_cfg_frequencies(&cfg, (double[]){1, 1, 0.9, 0.1, 0.75, 0.25});
    const double expected[] = {1, 4, 40, 4, 1};
    for (size_t block = 0; block < G_N_ELEMENTS(expected); block++)
        g_assert_cmpfloat_with_epsilon(frequencies[block], expected[block], 1e-9);
}

/* A chain of blocks that never ran, with a loop that did beside each. */
static void test_each_island_gets_a_run_in_linear_time(void) {
    const uint32_t islands = 50000, count = 2 * islands + 1;
    PGO_LOCAL(pgo_edges, list);
    g_autofree struct pgo_weight *blocks = g_new0(struct pgo_weight, count);
    for (uint32_t block = 0; block + 1 < count; block += 2) {
        PGO_PUSH(list, (struct pgo_edge){block, block + 2});
        PGO_PUSH(list, (struct pgo_edge){block, block + 1});
        PGO_PUSH(list, (struct pgo_edge){block + 1, block + 1});
        PGO_PUSH(list, (struct pgo_edge){block + 1, block + 2});
        blocks[block].is_known = true;
        blocks[block + 1] = (struct pgo_weight){100, .is_known = true};
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, count, list);
    g_autofree struct pgo_weight *edges = g_new0(struct pgo_weight, list.len);
    pgo_cfg_infer_flow(&cfg, &PGO_SAMPLE_LOADER_COSTS, blocks, edges);
    check_flow(&cfg, blocks, edges);
    g_assert_cmpuint(blocks[0].count, ==, islands);
}

/* Each block of the second half goes back to its mirror image as often as it goes on. */
static void test_loops_past_the_limit_do_not_multiply(void) {
    const uint32_t depth = 20000, count = 2 * depth + 1;
    PGO_LOCAL(pgo_edges, list);
    PGO_LOCAL_VECTOR(double, probabilities);
    for (uint32_t block = 0; block + 1 < count; block++) {
        PGO_PUSH(list, (struct pgo_edge){block, block + 1});
        PGO_PUSH(probabilities, block < depth ? 1 : 0.5);
        if (block >= depth) {
            PGO_PUSH(list, (struct pgo_edge){block, count - 2 - block});
            PGO_PUSH(probabilities, 0.5);
        }
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, count, list);
    g_autofree double *frequencies = pgo_cfg_frequencies(&cfg, probabilities.at);
    g_assert_cmpfloat(frequencies[depth - 1], >=, 1);
    g_assert_cmpfloat(frequencies[depth - 1], ==, frequencies[PGO_MAX_LOOP_DEPTH - 1]);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/flow/cheapest", test_circulations_are_the_cheapest);
    g_test_add_func("/flow/consistent", test_inferred_flow_is_that_of_some_runs);
    g_test_add_func("/flow/contracted", test_edges_without_arcs_leave_the_optimum);
    g_test_add_func("/flow/even", test_unknown_ways_share_evenly_whatever_their_length);
    g_test_add_func("/flow/endless", test_an_endless_loop_keeps_its_counts);
    g_test_add_func("/flow/endless-spread", test_the_run_into_an_endless_loop_is_not_spread);
    g_test_add_func("/flow/frequencies", test_frequencies_multiply_in_nested_loops);
    g_test_add_func("/flow/islands", test_each_island_gets_a_run_in_linear_time);
    g_test_add_func("/flow/deep", test_loops_past_the_limit_do_not_multiply);
    return g_test_run();
}
