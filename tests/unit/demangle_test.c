#include "base/demangle.h"

#include <glib.h>

static void expect(const char *symbol, enum pgo_demangle_style style, const char *wanted) {
    g_autofree char *found = pgo_demangle(symbol, style);
    g_assert_cmpstr(found, ==, wanted);
}

static void test_languages(void) {
    expect("main", PGO_DEMANGLE_FULL, "main");
    expect("_Znonsense", PGO_DEMANGLE_FULL, "_Znonsense");
    expect("_ZL4worki.__uniq.123", PGO_DEMANGLE_FULL, "work(int)");
    expect("_ZN4core3fmt5write17h0123456789abcdefE", PGO_DEMANGLE_FULL, "core::fmt::write");
    expect("_RNvCs1234_5crate4work", PGO_DEMANGLE_FULL, "crate::work");
}

static void test_styles(void) {
    const char *symbol = "_ZNK2ns5tableISt4pairIiiEEltEi";
    expect(symbol, PGO_DEMANGLE_FULL, "ns::table<std::pair<int, int> >::operator<(int) const");
    expect(symbol, PGO_DEMANGLE_NAME_ONLY, "ns::table<std::pair<int, int> >::operator<");
    expect(symbol, PGO_DEMANGLE_BRIEF, "ns::table<...>::operator<");
}

static void test_long_symbol(void) {
    g_autofree char *name = g_strnfill(3000, 'x'), *symbol = g_strdup_printf("_Z3000%sv", name);
    expect(symbol, PGO_DEMANGLE_NAME_ONLY, name);
}

/* Each parameter is a pair of the one before, so the whole would take gigabytes. */
static void test_exponential_result(void) {
    g_autoptr(GString) symbol = g_string_new("_Z1f1pIiiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTU"; *id; id++)
        g_string_append_printf(symbol, "S_IS%c_S%c_E", *id, *id);
    g_autofree char *found = pgo_demangle(symbol->str, PGO_DEMANGLE_FULL);
    g_assert_true(g_str_has_prefix(found, "f(p<int, int>, p<p<int, int>, p<int, int> >"));
    g_assert_cmpuint(strlen(found), <, 70000);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/demangle/languages", test_languages);
    g_test_add_func("/demangle/styles", test_styles);
    g_test_add_func("/demangle/long-symbol", test_long_symbol);
    g_test_add_func("/demangle/exponential-result", test_exponential_result);
    return g_test_run();
}
