#include "source_fixture.h"

static const struct sample {
    const char *name, *file, *text, *functions;
} samples[] = {
    {.name = "c",
     .file = "a.c",
     .text = "static const struct op ops[] = {{1}, {2}};\n"
             "API(x) int\n"
             "first(int a) ATTRIBUTE(b) {\n"
             "}\n"
             "void (*second(int a))(void) {}\n"
             "struct point *third(void) {}\n"
             "#define FAKE(x) void fake(void) {\n",
     .functions = "first:3-4 second:5-5 third:6-6"},
    {.name = "unbalanced-branches",
     .file = "a.c",
     .text = "void f(void) {\n"
             "#ifdef A\n"
             "    if (a) {\n"
             "#else\n"
             "    if (b) {\n"
             "#endif\n"
             "    }\n"
             "#if 0\n"
             "    don't }\n"
             "#endif\n"
             "}\n"
             "void g(void) {}\n",
     .functions = "f:1-11 g:12-12"},
    {.name = "braces-in-literals",
     .file = "a.cpp",
     .text = "void f() { g(\"\\\"}\", '}', '\\'', 1'000, R\"x()\" })x\"); /* } */ // } \\\n"
             "}\n"
             "}\n"
             "void g() {}\n",
     .functions = "f:1-3 g:4-4"},
    {.name = "c++",
     .file = "a.cpp",
     .text = "namespace n VISIBILITY(default) { extern \"C\" {\n"
             "template <class T, int N = 1> class ALIGN(8) A : public B<T> {\n"
             "  public:\n"
             "    A(int x) : a(x), b{x} {\n"
             "    }\n"
             "    ~A() {}\n"
             "    bool operator()(int x = {}) const noexcept(true) {}\n"
             "    auto get() -> decltype(at(0)) { return [] {}; }\n"
             "    A &operator=(const A &) = default;\n"
             "};\n"
             "template <> std::function<void(int)> A<int>::make<int>() try {\n"
             "} catch (...) {\n"
             "}\n"
             "} }\n",
     .functions = "A:4-5 A:6-6 operator:7-7 get:8-8 make:11-13"},
    {.name = "rust",
     .file = "a.rs",
     .text = "trait T { fn declared(&self); }\n"
             "impl<'a, F: Fn(u8) -> u8> T for S<'a, F> {\n"
             "    #[inline]\n"
             "    pub fn first(x: &'a [u8; 2]) -> char where F: Copy {\n"
             "        fn nested() {}\n"
             "        let s = r#\"\" }\"#; /* /* */ } */ '}'\n"
             "    }\n"
             "}\n"
             "fn second() {}\n",
     .functions = "first:4-7 second:9-9"},
};

enum { MAX_LINES = 20 };

static void test_sample(const void *data) {
    const struct sample *sample = data;
    TREES(trees);
    diff_texts(&trees, sample->file, sample->text, sample->text);
    g_autoptr(GString) found = g_string_new(NULL);
    for (uint32_t line = 1; line <= MAX_LINES; line++) {
        struct pgo_spot place = spot(&trees, sample->file, line, 0);
        const struct pgo_source_function *function = pgo_source_old_function_at(trees.diff, place);
        if (!function || function->declaration.line != line)
            continue;
        g_string_append_printf(found, "%s:%u-%u ", function->name->text, line, function->last_line);
        g_assert_true(pgo_source_successor(trees.diff, function) ==
                      pgo_source_new_function_at(trees.diff, place));
    }
    g_assert_cmpstr(g_strchomp(found->str), ==, sample->functions);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *path = g_strconcat("/source/functions/", samples[i].name, NULL);
        g_test_add_data_func(path, &samples[i], test_sample);
    }
    return g_test_run();
}
