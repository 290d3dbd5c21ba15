#include "base/buffer.h"
#include "base/cursor.h"

#include <inttypes.h>

static void check_number(uint64_t value) {
    char decimal[PGO_MAX_DECIMAL_SIZE + 1];
    *pgo_put_decimal(decimal, value) = '\0';
    g_autofree char *wanted = g_strdup_printf("%" PRIu64, value);
    g_assert_cmpstr(decimal, ==, wanted);

    /* Twice, because the cursor takes another path near its end. */
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer buffer = {0};
    pgo_buffer_uleb(&buffer, value);
    pgo_buffer_uleb(&buffer, value);
    struct pgo_origin origin = {.start = (const uint8_t *)buffer.at};
    struct pgo_cursor in = pgo_cursor_over(&origin, buffer.len);
    g_assert_cmpuint(pgo_cursor_uleb(&in), ==, value);
    g_assert_cmpuint(pgo_cursor_uleb(&in), ==, value);
    g_assert_true(!in.failed && pgo_cursor_remaining(&in) == 0);
}

static void test_numbers_of_every_length(void) {
    for (uint64_t base = 2; base <= 10; base += 8) {
        for (uint64_t power = 1, next;; power = next) {
            check_number(power - 1);
            check_number(power);
            if (__builtin_mul_overflow(power, base, &next))
                break;
        }
    }
    check_number(UINT64_MAX);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/buffer/numbers-of-every-length", test_numbers_of_every_length);
    return g_test_run();
}
