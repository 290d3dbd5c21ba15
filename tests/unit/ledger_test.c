#include "format/counts.h"

#include <glib/gstdio.h>
#include <zstd.h>

enum { TERMS = 6, RECORDS = 60, ROUNDS = 30, MUTATIONS = 1500, HEADER_SIZE = 9 };

static uint32_t below(GRand *random, uint32_t limit) {
    return g_rand_int(random) % limit;
}

/* Few enough to collide, and spread over all digits. */
static uint32_t random_offset(GRand *random) {
    static const uint32_t offsets[] = {0, 5, 2048, 70000, 1U << 31, PGO_OFFSET_LIMIT - 1, PGO_OUTSIDE};
    return offsets[below(random, G_N_ELEMENTS(offsets))];
}

static uint64_t random_count(GRand *random) {
    return below(random, 20) ? 1 + below(random, 1000) : UINT64_MAX - 3;
}

static void fill_contexts(GRand *random, struct pgo_contexts *contexts) {
    contexts->unwound = random_count(random);
    for (uint32_t i = 0; i < RECORDS; i++) {
        PGO_PUSH(contexts->stacks, (struct pgo_path){below(random, i + 1), below(random, 3)});
        pgo_passages *passages = i % 2 ? &contexts->ranges : &contexts->branches;
        PGO_PUSH(*passages, (struct pgo_passage){below(random, i + 2), random_offset(random),
                                                 random_offset(random), random_count(random)});
    }
}

static void fill(GRand *random, struct pgo_ledger *ledger) {
    static char paths[][3] = {"/a", "/b", "/c"};
    ledger->samples[below(random, PGO_SAMPLE_FATES)] = random_count(random);
    for (int entries = 3; entries--;) {
        struct pgo_ledger_entry entry = {
            paths[below(random, 3)], {{below(random, 3)}}, .samples = random_count(random)};
        for (int i = 0; i < RECORDS; i++) {
            PGO_PUSH(entry.counts.traces,
                     (struct pgo_trace){i % 9 ? random_offset(random) : PGO_NO_BRANCH, random_offset(random),
                                        random_offset(random), random_count(random), below(random, 2)});
            PGO_PUSH(entry.counts.hits, (struct pgo_hit){below(random, 50), random_count(random)});
        }
        pgo_counts_name_event(&entry.counts, below(random, 2) ? "cycles" : "cpu-clock");
        if (below(random, 2))
            fill_contexts(random, &entry.counts.contexts);
        pgo_ledger_add_entry(ledger, &entry, 1);
        pgo_counts_deinit(&entry.counts);
    }
    pgo_ledger_normalize(ledger);
}

static GBytes *bytes_of(const struct pgo_ledger *ledger) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_assert_null(pgo_ledger_write(ledger, path));
    char *contents;
    size_t size;
    g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
    g_unlink(path);
    return g_bytes_new_take(contents, size);
}

static struct pgo_error *read_bytes(const void *bytes, size_t size, struct pgo_ledger *ledger) {
    char path[] = "memory";
    return pgo_ledger_read(&(struct pgo_file){path, bytes, .size = size}, ledger);
}

/* Sums the terms from `first` up to `end` in a random grouping and order, with each sum through a file. */
static GBytes *sum_at_random(GRand *random, const struct pgo_ledger *terms, uint32_t first, uint32_t end) {
    if (end - first == 1)
        return bytes_of(&terms[first]);
    uint32_t middle = first + 1 + below(random, end - first - 1), is_swapped = below(random, 2);
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger sum = {0};
    for (uint32_t half = 0; half < 2; half++) {
        g_autoptr(GBytes) bytes = half == is_swapped ? sum_at_random(random, terms, first, middle)
                                                     : sum_at_random(random, terms, middle, end);
        PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger term = {0};
        g_assert_null(read_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &term));
        pgo_ledger_add(&sum, &term, 1);
    }
    pgo_ledger_normalize(&sum);
    return bytes_of(&sum);
}

static void test_sums_in_any_order(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct pgo_ledger terms[TERMS] = {0};
        PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger sum = {0};
        for (int i = 0; i < TERMS; i++) {
            fill(random, &terms[i]);
            pgo_ledger_add(&sum, &terms[i], 1);
        }
        pgo_ledger_normalize(&sum);
        g_autoptr(GBytes) expected = bytes_of(&sum);
        g_autoptr(GBytes) actual = sum_at_random(random, terms, 0, TERMS);
        g_assert_true(g_bytes_equal(actual, expected));
        for (int i = 0; i < TERMS; i++)
            pgo_ledger_deinit(&terms[i]);
    }
}

/* The checksum would catch any damage to the file, so this changes what is inside the frame. */
static void test_damaged_records(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger original = {0};
    fill(random, &original);
    g_autoptr(GBytes) bytes = bytes_of(&original);
    static uint8_t body[1 << 15], file[1 << 16];
    memcpy(file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    size_t size =
        ZSTD_decompress(body, sizeof body, file + HEADER_SIZE, g_bytes_get_size(bytes) - HEADER_SIZE);
    g_assert_false(ZSTD_isError(size));
    int refusals = 0;
    for (int i = 0; i < MUTATIONS; i++) {
        uint8_t *victim = &body[below(random, size)], old = *victim;
        *victim = below(random, 256);
        size_t packed = ZSTD_compress(file + HEADER_SIZE, sizeof file - HEADER_SIZE, body, size, 1);
        *victim = old;
        PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger ledger = {0};
        struct pgo_error *error = read_bytes(file, HEADER_SIZE + packed, &ledger);
        if (error)
            g_assert_true(g_str_has_prefix(error->message, "memory, unpacked: byte "));
        refusals += error != NULL;
        pgo_error_destroy(error);
    }
    g_assert_cmpint(refusals, >, MUTATIONS / 4);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ledger/sums", test_sums_in_any_order);
    g_test_add_func("/ledger/damage", test_damaged_records);
    return g_test_run();
}
