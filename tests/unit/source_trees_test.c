#include "source/git.h"
#include "source_fixture.h"

#include <unistd.h>

#define ONE "int one(void) { return 1; }\n"
#define SUM "int sum(int *at, int n) { return n ? *at + sum(at + 1, n - 1) : 0; }\n"

static void check_error(struct pgo_error *error, const char *message, const char *remedy) {
    g_assert_nonnull(error);
    g_assert_nonnull(strstr(error->message, message));
    g_assert_nonnull(strstr(error->remedy, remedy));
    pgo_error_destroy(error);
}

static void test_spellings(void) {
    TREES(trees);
    for (const char *const *file = (const char *[]){"a.c", "src/a.c", "src/b.c", "string.h", NULL}; *file;
         file++) {
        put(trees.old, *file, ONE);
        put(trees.new, *file, "\n" ONE);
    }
    diff_files(&trees,
               "/ci/p/build/../src/./a.c /ci/p/src/b.c ../src/b.c /usr/include/string.h /opt/dep/string.h");
    check_lines(&trees, "/ci/p/build/../src/./a.c", "src/a.c", "=2");
    check_lines(&trees, "/ci/p/src/b.c", "src/b.c", "=2");
    check_lines(&trees, "../src/b.c", "src/b.c", "=2");
    check_lines(&trees, "/usr/include/string.h", "", "?");
    check_lines(&trees, "/opt/dep/string.h", "", "?");
    check_error(try_diff(&trees, trees.old, "/usr/include/string.h /ci/c.c", 1), "holds none",
                "was built from");
}

static void test_moves_between_files(void) {
    TREES(trees);
    put(trees.old, "a.c", ONE SUM);
    put(trees.old, "b.c", "void b(void) {}\n");
    put(trees.old, "c.c", "void c(void) {}\n");
    put(trees.old, "d.c", "void d(void) {}\n");
    put(trees.new, "a.c", ONE);
    put(trees.new, "b.c", "void b(void) {}\n" SUM);
    put(trees.new, "lib/renamed.c", "void c(void) {}\n");
    put(trees.new, "lib/d.c", "\nvoid d(void) {}\n");
    put(trees.new, ".git/copy.c", SUM);
    g_autofree char *loop = g_build_filename(trees.new, "lib", "loop", NULL);
    g_assert_cmpint(symlink("..", loop), ==, 0);
    diff_files(&trees, "a.c c.c d.c");
    check_lines(&trees, "a.c", "a.c", "=1 =b.c:2");
    check_lines(&trees, "c.c", "lib/renamed.c", "=1");
    check_lines(&trees, "d.c", "lib/d.c", "=2");
}

static void test_other_files_are_read_only_at_need(void) {
    TREES(trees);
    put(trees.new, "other.c", SUM);
    diff_texts(&trees, "a.c", ONE, "\n" ONE);
    g_assert_null(pgo_source_new_function_at(trees.diff, spot(&trees, "other.c", 1, 0)));
}

static void git(const char *folder, const char *command) {
    g_auto(GStrv) arguments = g_strsplit(command, " ", -1);
    g_autoptr(GBytes) output = NULL;
    g_assert_null(pgo_git_run(folder, (const char *const *)arguments, NULL, &output));
}

static void test_revisions(void) {
    TREES(trees);
    put(trees.new, "empty.c", "");
    put(trees.new, "src/a.c", ONE SUM);
    check_error(try_diff(&trees, "HEAD", "src/a.c", 1), "HEAD: not a folder", "commit, tag or branch");
    git(trees.root, "init");
    git(trees.root, "add .");
    git(trees.root, "-c user.name=test -c user.email=test@example.invalid commit -m old");
    put(trees.new, "src/a.c", SUM ONE);
    g_assert_null(try_diff(&trees, "HEAD", "/ci/empty.c /ci/src/a.c", 1));
    check_lines(&trees, "/ci/src/a.c", "src/a.c", "=2 =1");
    check_error(try_diff(&trees, "v9", "src/a.c", 1), "v9: not a folder", "commit, tag or branch");
    check_error(try_diff(&trees, "--full-tree", "src/a.c", 1), "object name --full-tree",
                "commit, tag or branch");

    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", trees.root, true);
    check_error(try_diff(&trees, "HEAD", "src/a.c", 1), "cannot run Git", "install Git");
    g_setenv("PATH", path, true);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    /* Git must see neither the user's settings nor, under a hook, their repository. */
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++)
        if (g_str_has_prefix(*variable, "GIT_"))
            g_unsetenv(*variable);
    g_setenv("GIT_CONFIG_GLOBAL", "/dev/null", true);
    g_setenv("GIT_CEILING_DIRECTORIES", g_get_tmp_dir(), true);
    g_setenv("LC_ALL", "C", true);
    g_test_add_func("/source/trees/spellings", test_spellings);
    g_test_add_func("/source/trees/moves", test_moves_between_files);
    g_test_add_func("/source/trees/other-files", test_other_files_are_read_only_at_need);
    g_test_add_func("/source/trees/revisions", test_revisions);
    return g_test_run();
}
