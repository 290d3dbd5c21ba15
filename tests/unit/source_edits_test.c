#include "source_fixture.h"

static const struct edit {
    const char *name, *file, *old, *new, *lines;
} edits[] = {
    {.name = "layout",
     .file = "a.c",
     .old = "int f(int x) {\n"
            "    if (x) run(x, 1);\n"
            "    stop(x,\n"
            "         2);\n"
            "    return x;\n"
            "}\n",
     .new = "int f(int x) {\n"
            "    if (x) {\n"
            "        run(x, 1);\n"
            "    }\n"
            "    stop(x, 2);\n"
            "  return x; // done\n"
            "}\n",
     .lines = "=1 ~3 ~5 ~5 =6 =7"},
    {.name = "renumbered",
     .file = "a.c",
     .old = "#line 1 \"grammar.y\"\n"
            "int other;\n"
            "#line 2 \"src/a.c\"\n"
            "int f(int x) {\n"
            "    run(x);\n"
            "#line 5\n"
            "    return stop(x);\n"
            "}\n",
     .new = "# 20\n"
            "int f(int x) {\n"
            "    begin();\n"
            "    run(x);\n"
            "    return stop(x);\n"
            "}\n",
     .lines = "? =20 =22 ? =23 =24"},
    {.name = "inserted-look-alike",
     .file = "a.c",
     .old = "void f(int x) {\n"
            "    if (x) {\n"
            "        count++;\n"
            "        return;\n"
            "    }\n"
            "}\n",
     .new = "void f(int x) {\n"
            "    if (x) {\n"
            "        warn(x);\n"
            "        return;\n"
            "    }\n"
            "    if (x) {\n"
            "        count++;\n"
            "        return;\n"
            "    }\n"
            "}\n",
     .lines = "=1 =6 =7 =8 =9 =10"},
    {.name = "look-alike-beside-edit",
     .file = "a.c",
     .old = "void f(int x) {\n"
            "    if (x > limit)\n"
            "        shrink(table, x);\n"
            "}\n",
     .new = "void f(int x) {\n"
            "    if (x > limit)\n"
            "        warn(\"large\");\n"
            "    if (x > limit && ready)\n"
            "        shrink(table, x);\n"
            "}\n",
     .lines = "=1 ~4 =5 =6"},
    {.name = "rewritten",
     .file = "a.c",
     .old = "int f(void) {\n"
            "    int i;\n"
            "    for (i = 0; i < n; i++)\n"
            "        if (a[i])\n"
            "            break;\n"
            "    return 0;\n"
            "}\n",
     .new = "int f(void) {\n"
            "    int i;\n"
            "    while (more(queue))\n"
            "        if (stopped)\n"
            "            break;\n"
            "    return 0;\n"
            "}\n",
     .lines = "=1 - - - - - =7"},
    {.name = "only-slight-statements",
     .file = "a.c",
     .old = "void f(void) {\n"
            "    a++;\n"
            "    b++;\n"
            "    c++;\n"
            "    d++;\n"
            "}\n",
     .new = "void f(void) {\n"
            "    a++;\n"
            "    b++;\n"
            "    g();\n"
            "    c++;\n"
            "    d++;\n"
            "}\n",
     .lines = "=1 =2 =3 =5 =6 =7"},
    {.name = "wrapped",
     .file = "a.c",
     .old = "void f(void) {\n"
            "    fill(buffer, size);\n"
            "    n++;\n"
            "}\n",
     .new = "void f(void) {\n"
            "    if (enabled) {\n"
            "        fill(buffer, size);\n"
            "        n++;\n"
            "    }\n"
            "}\n",
     .lines = "=1 =3 =4 =6"},
    {.name = "renamed-locals",
     .file = "a.c",
     .old = "int f(int n) {\n"
            "    int s = 0;\n"
            "    while (n--)\n"
            "        s += n;\n"
            "    return s;\n"
            "}\n",
     .new = "int f(int left) {\n"
            "    int sum = 0;\n"
            "    while (left--)\n"
            "        sum += left;\n"
            "    return sum;\n"
            "}\n",
     .lines = "=1 =2 =3 =4 =5 =6"},
    {.name = "swapped-arms",
     .file = "a.c",
     .old = "int f(int x) {\n"
            "    if (x)\n"
            "        return 1;\n"
            "    else\n"
            "        return 2;\n"
            "}\n",
     .new = "int f(int x) {\n"
            "    if (!x)\n"
            "        return 2;\n"
            "    else\n"
            "        return 1;\n"
            "}\n",
     .lines = "=1 ~2 =5 =4 =3 =6"},
    {.name = "reordered-cases",
     .file = "a.c",
     .old = "int f(int x) {\n"
            "    switch (x) {\n"
            "    case 1:\n"
            "        return 5;\n"
            "    case 2:\n"
            "        break;\n"
            "    case 3:\n"
            "        return 5;\n"
            "    }\n"
            "}\n",
     .new = "int f(int x) {\n"
            "    switch (x) {\n"
            "    case 3:\n"
            "        return 5;\n"
            "    case 2:\n"
            "        break;\n"
            "    case 1:\n"
            "        return 5;\n"
            "    }\n"
            "}\n",
     .lines = "=1 =2 =7 =8 =5 =6 =3 =4 =9 =10"},
    {.name = "renumbered-cases",
     .file = "a.c",
     .old = "void f(int x) {\n"
            "    switch (x) {\n"
            "    case 1:\n"
            "        { push(stack); }\n"
            "        break;\n"
            "    case 2:\n"
            "        { pop(stack); }\n"
            "        break;\n"
            "    }\n"
            "}\n",
     .new = "void f(int x) {\n"
            "    switch (x) {\n"
            "    case 1:\n"
            "        { clear(all); }\n"
            "        break;\n"
            "    case 2:\n"
            "        { push(stack); }\n"
            "        break;\n"
            "    case 3:\n"
            "        { pop(stack); }\n"
            "        break;\n"
            "    }\n"
            "}\n",
     .lines = "=1 =2 ~6 =7 =8 ~9 =10 =11 =12 =13"},
    {.name = "moved-functions",
     .file = "a.c",
     .old = "int f(void) { return 0; }\n"
            "int g(void) { return 0; }\n",
     .new = "int g(void) { return 0; }\n"
            "int f(void) { return 0; }\n",
     .lines = "=2 =1"},
    {.name = "new-helper",
     .file = "a.c",
     .old = "void f(struct list *list) {\n"
            "    lock(list);\n"
            "    while (list->head)\n"
            "        drop(list, list->head);\n"
            "    unlock(list);\n"
            "}\n",
     .new = "static void clear(struct list *list) {\n"
            "    while (list->head)\n"
            "        drop(list, list->head);\n"
            "}\n"
            "void f(struct list *list) {\n"
            "    lock(list);\n"
            "    clear(list);\n"
            "    unlock(list);\n"
            "}\n",
     .lines = "=5 =6 =2 =3 =8 =9"},
    {.name = "inlined-by-hand",
     .file = "a.c",
     .old = "static void clear(struct list *list) {\n"
            "    while (list->head)\n"
            "        drop(list, list->head);\n"
            "}\n"
            "void f(struct list *list) {\n"
            "    clear(list);\n"
            "}\n",
     .new = "void f(struct list *list) {\n"
            "    while (list->head)\n"
            "        drop(list, list->head);\n"
            "}\n",
     .lines = "- =2 =3 - =1 - =4"},
    {.name = "idiom-in-unrelated-function",
     .file = "a.c",
     .old = "void f(void) {\n"
            "    if (!p) fail(p, 1);\n"
            "}\n"
            "void g(void) {\n"
            "}\n",
     .new = "void f(void) {\n"
            "}\n"
            "void g(void) {\n"
            "    if (!p) fail(p, 1);\n"
            "}\n",
     .lines = "=1 - =2 =3 =5"},
    {.name = "overloads",
     .file = "a.cpp",
     .old = "int A::get(int i) { return at(items, i); }\n"
            "int A::get(Key k) { return find(table, k); }\n",
     .new = "int A::get(const Key &k) { return find(table, k); }\n"
            "int A::get(long i) { return at(items, i); }\n",
     .lines = "~2 ~1"},
    {.name = "rust-match",
     .file = "a.rs",
     .old = "fn f(x: Option<u8>) -> u8 {\n"
            "    match x {\n"
            "        Some(y) => y,\n"
            "        None => 0,\n"
            "    }\n"
            "}\n",
     .new = "fn f(x: Option<u8>) -> u8 {\n"
            "    match x {\n"
            "        None => 0,\n"
            "        Some(y) => y,\n"
            "    }\n"
            "}\n",
     .lines = "=1 =2 =4 =3 =5 =6"},
};

static void test_edit(const void *data) {
    const struct edit *edit = data;
    TREES(trees);
    diff_texts(&trees, edit->file, edit->old, edit->new);
    check_lines(&trees, edit->file, edit->file, edit->lines);
}

static void test_columns(void) {
    TREES(trees);
    diff_texts(&trees, "a.c", "void f(void) { a = g(b) + h(c); gone(); }\n",
               "void f(void) {\n"
               "\ta = g(b) +\n"
               "\t    k(c);\n"
               "}\n");
    struct pgo_spot new;
    g_assert_cmpint(pgo_source_follow(trees.diff, spot(&trees, "a.c", 1, 20), &new), ==, PGO_SOURCE_EDITED);
    g_assert_true(new.line == 2 && new.column == 6);
    g_assert_cmpint(pgo_source_follow(trees.diff, spot(&trees, "a.c", 1, 27), &new), ==, PGO_SOURCE_EDITED);
    g_assert_true(new.line == 3 && new.column == 6);
    g_assert_cmpint(pgo_source_follow(trees.diff, spot(&trees, "a.c", 1, 33), &new), ==, PGO_SOURCE_GONE);
    g_assert_cmpint(pgo_source_follow(trees.diff, spot(&trees, "a.c", 99, 1), &new), ==, PGO_SOURCE_GONE);
}

static void test_ways_of_saving(void) {
    TREES(trees);
    diff_texts(&trees, "a.cpp", "#define A \\\n 1\nint f() {\n    return R\"(a\nb)\"[A];\n}\n",
               "\xef\xbb\xbf#define A \\\r\n 1\r\nint f() {  \r\n\treturn R\"(a\r\nb)\"[A];\r\n}");
    check_lines(&trees, "a.cpp", "a.cpp", "=1 =2 =3 =4 =5 =6");
}

static const char *successor_at(const struct trees *trees, uint32_t line) {
    const struct pgo_source_function *old =
        pgo_source_old_function_at(trees->diff, spot(trees, "a.c", line, 0));
    g_assert_nonnull(old);
    const struct pgo_source_function *new = pgo_source_successor(trees->diff, old);
    return new ? new->name->text : NULL;
}

static void test_renames(void) {
    TREES(trees);
    diff_texts(&trees, "a.c",
               "int size(struct vec *v) { return v->len; }\n"
               "void empty(struct vec *v) { release(v->at); v->len = 0; }\n"
               "void unused(void) { abort(); }\n",
               "void clear(struct array *v) { release(v->at); v->len = 0; v->at = 0; }\n"
               "int size(struct array *v) { return v->len; }\n"
               "void added(void) { exit(1); }\n");
    g_assert_true(pgo_source_renamed(trees.diff, pgo_names_intern_string(trees.names, "vec")) ==
                  pgo_names_intern_string(trees.names, "array"));
    g_assert_null(pgo_source_renamed(trees.diff, pgo_names_intern_string(trees.names, "unused")));
    g_assert_cmpstr(successor_at(&trees, 1), ==, "size");
    g_assert_cmpstr(successor_at(&trees, 2), ==, "clear");
    g_assert_null(successor_at(&trees, 3));
    g_assert_true(pgo_source_old_line_has(trees.diff, spot(&trees, "a.c", 1, 0), "vec"));
    g_assert_false(pgo_source_old_line_has(trees.diff, spot(&trees, "a.c", 1, 0), "ve"));
    g_assert_false(pgo_source_old_line_has(trees.diff, spot(&trees, "a.c", 3, 0), "vec"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autofree char *path = g_strconcat("/source/edits/", edits[i].name, NULL);
        g_test_add_data_func(path, &edits[i], test_edit);
    }
    g_test_add_func("/source/columns", test_columns);
    g_test_add_func("/source/ways-of-saving", test_ways_of_saving);
    g_test_add_func("/source/renames", test_renames);
    return g_test_run();
}
