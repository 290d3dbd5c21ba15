#include "counts/counter.h"

enum { OFFSETS = 40, KEYS = OFFSETS * OFFSETS * OFFSETS, STEPS = 200000 };

static size_t key_of(uint32_t from, uint32_t to, uint32_t next_from) {
    return ((size_t)from * OFFSETS + to) * OFFSETS + next_from;
}

/* Enough traces to make the tables grow, and counts that a slot cannot hold. */
static void test_sums_match_a_plain_array(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static const uint64_t weights[] = {0, 1, 1, 1, 1000, UINT32_MAX / 2, UINT32_MAX, 1ULL << 40};
    g_autofree uint64_t *expected = g_new0(uint64_t, KEYS);
    struct pgo_counter counter = {0};
    for (int i = 0; i < STEPS; i++) {
        uint32_t from = g_rand_int(random) % OFFSETS, to = g_rand_int(random) % OFFSETS;
        uint32_t next_from = g_rand_int(random) % OFFSETS;
        uint64_t weight = weights[g_rand_int(random) % G_N_ELEMENTS(weights)];
        pgo_counter_prepare(&counter);
        pgo_counter_add(&counter, from, to, next_from, weight);
        expected[key_of(from, to, next_from)] += weight;
    }

    pgo_traces counts = pgo_counter_finish(&counter);
    g_autofree uint64_t *actual = g_new0(uint64_t, KEYS);
    PGO_FOREACH (trace, counts) {
        g_assert_cmpuint(trace->count, >, 0);
        actual[key_of(trace->from, trace->to, trace->next_from)] += trace->count;
    }
    g_assert_cmpmem(actual, KEYS * sizeof *actual, expected, KEYS * sizeof *expected);
    PGO_FREE(counts);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/counter/sums", test_sums_match_a_plain_array);
    return g_test_run();
}
