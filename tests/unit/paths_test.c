#include "counts/paths.h"

enum { ROUNDS = 20000, MAX_LEN = 40 };

/* The definition, one label at a time. */
static size_t fold_plainly(uint32_t *labels, size_t len) {
    for (size_t n = 1; 2 * n <= len; n++) {
        size_t kept = 0, run = 0;
        for (size_t i = 0; i < len; i++) {
            run = kept >= n && labels[kept - n] == labels[i] ? run + 1 : 0;
            labels[kept++] = labels[i];
            if (run == n) {
                kept -= n;
                run = 0;
            }
        }
        len = kept;
    }
    return len;
}

static uint32_t path_of(struct pgo_paths *paths, const uint32_t *labels, size_t len) {
    uint32_t id = 0;
    for (size_t i = 0; i < len; i++)
        id = pgo_paths_extend(paths, id, labels[i]);
    return id;
}

static void test_folding_follows_its_definition(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct pgo_paths paths = {0};
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t labels[MAX_LEN], alphabet = 2 + round % 4, max_len = 1 + g_rand_int(random) % MAX_LEN;
        size_t len = g_rand_int(random) % MAX_LEN;
        for (size_t i = 0; i < len; i++)
            labels[i] = g_rand_int(random) % alphabet;
        uint32_t folded = pgo_paths_fold(&paths, path_of(&paths, labels, len), max_len);
        len = fold_plainly(labels, len);
        size_t kept = MIN(len, max_len);
        g_assert_cmpuint(folded, ==, path_of(&paths, labels + len - kept, kept));
    }
    pgo_paths_deinit(&paths);
}

static void test_a_long_path_keeps_its_end(void) {
    struct pgo_paths paths = {0};
    uint32_t id = pgo_paths_extend(&paths, 0, 9);
    for (int i = 0; i < PGO_MAX_FOLDED_LABELS; i++)
        id = pgo_paths_extend(&paths, id, i % 2);
    uint32_t folded = pgo_paths_fold(&paths, id, UINT32_MAX);
    g_assert_cmpuint(folded, ==, path_of(&paths, (uint32_t[]){0, 1}, 2));
    pgo_paths_deinit(&paths);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/paths/folding", test_folding_follows_its_definition);
    g_test_add_func("/paths/long", test_a_long_path_keeps_its_end);
    return g_test_run();
}
