#include "match/graph.h"

enum { TRIALS = 200, MAX_BLOCKS = 120, HUGE_BLOCKS = 50000, COMMON_TRAITS = 5 };

/* One graph twice, with its blocks numbered differently. */
struct twins {
    struct pgo_graph old, new;
    uint32_t *new_of;
};

/* Only every third block has a trait of its own. Each has a successor and a predecessor that it shares with
 * no block of the same contents, so the edges decide the rest. */
static void twins_init(struct twins *twins, GRand *random, uint32_t count) {
    *twins = (struct twins){.new_of = g_new0(uint32_t, count)};
    for (uint32_t block = 0; block < count; block++) {
        uint32_t other = g_rand_int_range(random, 0, (gint32)block + 1);
        twins->new_of[block] = twins->new_of[other];
        twins->new_of[other] = block;
    }
    PGO_LOCAL(pgo_edges, old_edges);
    PGO_LOCAL(pgo_edges, new_edges);
    for (uint32_t block = 0; block < count; block++) {
        if (block + 1 < count)
            PGO_PUSH(old_edges, (struct pgo_edge){block, block + 1});
        if (block % 3 == 0)
            PGO_PUSH(old_edges, (struct pgo_edge){block, g_rand_int_range(random, 0, (gint32)count) / 3 * 3});
        PGO_PUSH(twins->old.traits, (struct pgo_trait){block % COMMON_TRAITS, block, 1});
        if (block % 3 == 0)
            PGO_PUSH(twins->old.traits, (struct pgo_trait){COMMON_TRAITS + block, block, 2});
    }
    PGO_FOREACH (edge, old_edges)
        PGO_PUSH(new_edges, (struct pgo_edge){twins->new_of[edge->from], twins->new_of[edge->to]});
    PGO_FOREACH (trait, twins->old.traits)
        PGO_PUSH(twins->new.traits,
                 (struct pgo_trait){trait->hash, twins->new_of[trait->block], trait->weight});
    pgo_cfg_init(&twins->old.cfg, count, old_edges);
    pgo_cfg_init(&twins->new.cfg, count, new_edges);
    pgo_graph_settle(&twins->old);
    pgo_graph_settle(&twins->new);
}

static void twins_deinit(struct twins *twins) {
    pgo_graph_deinit(&twins->old);
    pgo_graph_deinit(&twins->new);
    g_free(twins->new_of);
}

/* Returns the blocks that found no origin. */
static uint32_t check_twins(GRand *random, uint32_t count) {
    PGO_GUARD(twins_deinit) struct twins twins;
    twins_init(&twins, random, count);
    g_autofree uint32_t *wrong_guesses = g_new(uint32_t, count);
    for (uint32_t block = 0; block < count; block++)
        wrong_guesses[block] = block;
    g_autofree uint32_t *origins = pgo_graph_origins(&twins.old, &twins.new, wrong_guesses);
    uint32_t unmatched = 0;
    for (uint32_t block = 0; block < count; block++) {
        uint32_t origin = origins[twins.new_of[block]];
        g_assert_true(origin == block || origin == PGO_NO_BLOCK);
        unmatched += origin == PGO_NO_BLOCK;
    }
    return unmatched;
}

static void test_a_new_order_changes_nothing(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++)
        g_assert_cmpuint(check_twins(random, 3 * g_rand_int_range(random, 1, MAX_BLOCKS / 3) + 1), ==, 0);
    /* Here the common traits say nothing, and an edge alone is not enough. */
    g_assert_cmpuint(check_twins(random, HUGE_BLOCKS), <=, HUGE_BLOCKS * 2 / 3);
}

static void test_unrelated_code_has_no_origins(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    PGO_GUARD(twins_deinit) struct twins twins;
    twins_init(&twins, random, MAX_BLOCKS);
    PGO_FOREACH (trait, twins.new.traits)
        trait->hash += trait->hash < COMMON_TRAITS ? 0 : MAX_BLOCKS;
    pgo_graph_settle(&twins.new);
    g_autofree uint32_t *origins = pgo_graph_origins(&twins.old, &twins.new, twins.new_of);
    for (uint32_t block = 0; block < MAX_BLOCKS; block++)
        g_assert_cmpuint(origins[block], ==, PGO_NO_BLOCK);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/graph/reordered", test_a_new_order_changes_nothing);
    g_test_add_func("/graph/unrelated", test_unrelated_code_has_no_origins);
    return g_test_run();
}
