#include "base/sort.h"

struct item {
    uint64_t key;
    uint32_t serial;
};

static int by_key_then_serial(const void *left, const void *right) {
    const struct item *a = left, *b = right;
    return PGO_COMPARE(a->key, b->key) ?: PGO_COMPARE(a->serial, b->serial);
}

static uint64_t random_bits(GRand *random) {
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static void test_like_a_stable_qsort(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t count = 0; count < 5000; count += 1 + count / 4) {
        uint64_t mask = UINT64_MAX;
        for (int thinning = 0; thinning < 6; thinning++, mask &= random_bits(random)) {
            PGO_LOCAL_VECTOR(struct item, items);
            PGO_LOCAL_VECTOR(struct item, expected);
            for (uint32_t i = 0; i < count; i++) {
                PGO_PUSH(items, (struct item){random_bits(random) & mask, i});
                PGO_PUSH(expected, items.at[i]);
            }
            PGO_SORT(expected, by_key_then_serial);
            PGO_SORT_BY_KEY(item, items, item->key);
            for (uint32_t i = 0; i < count; i++)
                g_assert_cmpint(by_key_then_serial(&items.at[i], &expected.at[i]), ==, 0);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sort/like-a-stable-qsort", test_like_a_stable_qsort);
    return g_test_run();
}
