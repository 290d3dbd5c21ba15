/* How GCC's symbols map to the names in its profiles. */
#include "binary/gcc_view.h"
#include "profile/structors.h"

static void test_origins(void) {
    static const char *const cases[][2] = {
        {"f", "f"},
        {"f.cold", "f"},
        {"f.part.0.isra.0.cold", "f"},
        {"f.isra.0.constprop.12", "f"},
        {"f.lto_priv.3.part.0", "f"},
        {"nested.0", "nested.0"},
        {"nested.0.constprop.0", "nested.0"},
        {"main._omp_fn.1", "main._omp_fn.1"},
        {"f.avx2.cold", "f.avx2"},
        {"f.partial", "f.partial"},
        {".cold", ".cold"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *origin = g_strndup(cases[i][0], pgo_gcc_origin_len(cases[i][0]));
        g_assert_cmpstr(origin, ==, cases[i][1]);
    }
}

static void test_structors(void) {
    static const char *const cases[][2] = {
        {"_ZN1BC2Ei", "_ZN1BC4Ei"},
        {"_ZN1BD2Ev", "_ZN1BD4Ev"},
        {"_ZN1BC2IiEET_", "_ZN1BC4IiEET_"},
        {"_ZN1BCI21AEi", "_ZN1BCI41AEi"},
        {"_ZN4AC2EC2Ev", "_ZN4AC2EC4Ev"},             /* the class is AC2E */
        {"_ZZN1BC2EvEN1LD2Ev", "_ZZN1BC2EvEN1LD4Ev"}, /* a class within a constructor */
        {"_ZZN1BC2EvENKUlvE_clEv", "_ZZN1BC2EvENKUlvE_clEv"},
        {"_ZN1BC1Ei", "_ZN1BC1Ei"},
        {"_ZN1BD0Ev", "_ZN1BD0Ev"},
        {"to_D2E", "to_D2E"},
    };
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const struct pgo_name *base = pgo_names_intern_string(names, cases[i][0]);
        const struct pgo_name *unified =
            pgo_structor_respell(names, base, PGO_BASE_STRUCTOR, PGO_UNIFIED_STRUCTOR);
        g_assert_cmpstr(unified->text, ==, cases[i][1]);
        g_assert_true(pgo_structor_respell(names, unified, PGO_UNIFIED_STRUCTOR, PGO_BASE_STRUCTOR) == base);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gcc-names/origins", test_origins);
    g_test_add_func("/gcc-names/structors", test_structors);
    return g_test_run();
}
