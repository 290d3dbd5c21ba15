#include "base/cursor.h"
#include "base/names.h"
#include "base/parallel.h"
#include "base/vector.h"

#define CURSOR_OVER(bytes) \
    pgo_cursor_over(&(struct pgo_origin){(const uint8_t *)(bytes), "file", "remedy"}, sizeof(bytes) - 1)

static void test_leb128(void) {
    struct pgo_cursor in = CURSOR_OVER("\xb9\x64\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
                                       "\xff\x7e\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f\x3f");
    g_assert_cmpuint(pgo_cursor_uleb(&in), ==, 12857);
    g_assert_cmpuint(pgo_cursor_uleb(&in), ==, UINT64_MAX);
    g_assert_cmpint(pgo_cursor_sleb(&in), ==, -129);
    g_assert_cmpint(pgo_cursor_sleb(&in), ==, INT64_MIN);
    g_assert_cmpint(pgo_cursor_sleb(&in), ==, 63);
    g_assert_false(in.failed);

    struct pgo_cursor too_large = CURSOR_OVER("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02");
    pgo_cursor_uleb(&too_large);
    g_assert_true(too_large.failed);
}

static void test_cursor_keeps_its_first_failure(void) {
    struct pgo_cursor in = CURSOR_OVER("abcde");
    pgo_cursor_u16(&in);
    g_assert_cmpuint(pgo_cursor_u32(&in), ==, 0);
    g_assert_cmpuint(pgo_cursor_u8(&in), ==, 0);
    struct pgo_error *error = pgo_cursor_check(&in, "a word");
    g_assert_cmpstr(error ? error->message : NULL, ==, "file: byte 2: a word is cut short or damaged");
    pgo_error_destroy(error);
}

static void test_partition_point(void) {
    PGO_LOCAL_VECTOR(uint32_t, evens);
    for (uint32_t len = 0; len < 40; len++) {
        for (uint32_t bound = 0; bound <= 2 * len; bound++)
            g_assert_cmpuint(PGO_PARTITION_POINT(even, evens, *even < bound), ==, (bound + 1) / 2);
        PGO_PUSH(evens, 2 * len);
    }
}

enum { TASKS = 20000, DISTINCT_NAMES = 3000 };

static struct pgo_error *intern_one(void *names, size_t index, G_GNUC_UNUSED unsigned worker) {
    g_autofree char *text = g_strdup_printf("name%zu", index % DISTINCT_NAMES);
    g_assert_cmpstr(pgo_names_intern_string(names, text)->text, ==, text);
    return NULL;
}

static void test_threads_share_names(void) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    g_assert_null(pgo_parallel_for(&(struct pgo_parallel){.threads = 8}, NULL, TASKS, intern_one, names));
    g_assert_cmpuint(pgo_names_count(names), ==, DISTINCT_NAMES);
    g_assert_cmpuint(pgo_name_guid(pgo_names_intern_string(names, "main")), ==, 15822663052811949562ULL);
}

static struct pgo_error *fail_from_100(G_GNUC_UNUSED void *context, size_t index,
                                       G_GNUC_UNUSED unsigned worker) {
    /* The first failure is the last to come in. */
    if (index == 100)
        g_usleep(20000);
    return index >= 100 ? pgo_error_create("%zu", index) : NULL;
}

static void test_lowest_error_wins(void) {
    struct pgo_error *error =
        pgo_parallel_for(&(struct pgo_parallel){.threads = 4}, NULL, TASKS, fail_from_100, NULL);
    g_assert_cmpstr(error ? error->message : NULL, ==, "100");
    pgo_error_destroy(error);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cursor/leb128", test_leb128);
    g_test_add_func("/cursor/failure", test_cursor_keeps_its_first_failure);
    g_test_add_func("/vector/partition-point", test_partition_point);
    g_test_add_func("/names/threads", test_threads_share_names);
    g_test_add_func("/parallel/errors", test_lowest_error_wins);
    return g_test_run();
}
