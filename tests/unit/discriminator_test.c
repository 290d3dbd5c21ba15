#include "profile/discriminator.h"

#include <glib.h>

/* Returns the field's width. */
static unsigned put_field(uint32_t *packed, unsigned shift, uint32_t value) {
    if (value == 0) {
        *packed |= 1U << shift;
        return 1;
    }
    bool is_wide = value > 0x1f;
    *packed |= ((value & 0x1f) << 1 | is_wide << 6 | value >> 5 << 7) << shift;
    return is_wide ? 14 : 7;
}

static void test_fields_come_back(void) {
    for (uint32_t base = 0; base < 1 << 12; base += 1 + base / 8) {
        for (uint32_t factor = 2; factor < 1 << 12; factor += 1 + factor / 8) {
            uint32_t packed = 0;
            put_field(&packed, put_field(&packed, 0, base), factor);
            g_assert_cmpuint(pgo_discriminator_base(packed), ==, base);
            g_assert_cmpuint(pgo_discriminator_duplication_factor(packed), ==, factor);
        }
    }
    g_assert_cmpuint(pgo_discriminator_duplication_factor(0), ==, 1);
}

static void test_probes(void) {
    const uint32_t direct_call = 2U << 26 | 100U << 19 | 7;
    g_assert_cmpuint(pgo_discriminator_base(direct_call | 40000 << 3), ==, 40000);
    g_assert_cmpuint(pgo_discriminator_base(direct_call | 12 << 3 | 1U << 28 | 5 << 16), ==, 5);
    g_assert_cmpuint(pgo_discriminator_duplication_factor(direct_call | 12 << 3), ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/discriminator/fields", test_fields_come_back);
    g_test_add_func("/discriminator/probes", test_probes);
    return g_test_run();
}
