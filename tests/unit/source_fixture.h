/* An old and a new tree in a temporary folder, and the diff between them. */
#pragma once

#include "source/diff.h"

#include <ftw.h>
#include <stdio.h>

struct trees {
    char *root, *old, *new;
    struct pgo_names *names;
    pgo_name_list files;
    struct pgo_source_diff *diff;
};

static inline struct trees make_trees(void) {
    char *root = g_dir_make_tmp("pgokit-source-XXXXXX", NULL);
    g_assert_nonnull(root);
    return (struct trees){.root = root,
                          .old = g_build_filename(root, "old", NULL),
                          .new = g_build_filename(root, "new", NULL),
                          .names = pgo_names_create()};
}

static inline int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                               G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk) {
    return remove(path);
}

static inline void remove_trees(struct trees *trees) {
    pgo_source_diff_destroy(trees->diff);
    PGO_FREE(trees->files);
    pgo_names_destroy(trees->names);
    g_assert_cmpint(nftw(trees->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), ==, 0);
    g_free(trees->root);
    g_free(trees->old);
    g_free(trees->new);
}

#define TREES(name) PGO_GUARD(remove_trees) struct trees name = make_trees()

static inline void put(const char *tree, const char *path, const char *text) {
    g_autofree char *file = g_build_filename(tree, path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static inline struct pgo_spot spot(const struct trees *trees, const char *file, uint32_t line,
                                   uint32_t column) {
    return (struct pgo_spot){pgo_names_intern_string(trees->names, file), line, column};
}

/* `files` are separated by spaces. */
static inline struct pgo_error *try_diff(struct trees *trees, const char *old, const char *files,
                                         unsigned threads) {
    g_auto(GStrv) spellings = g_strsplit(files, " ", -1);
    trees->files.len = 0;
    for (char **spelling = spellings; *spelling; spelling++)
        PGO_PUSH(trees->files, pgo_names_intern_string(trees->names, *spelling));
    g_clear_pointer(&trees->diff, pgo_source_diff_destroy);
    return pgo_source_diff_create(trees->names, old, trees->new, trees->files,
                                  &(struct pgo_parallel){.threads = threads}, &trees->diff);
}

static inline void diff_files(struct trees *trees, const char *files) {
    g_assert_null(try_diff(trees, trees->old, files, 2));
}

static inline void diff_texts(struct trees *trees, const char *file, const char *old, const char *new) {
    put(trees->old, file, old);
    put(trees->new, file, new);
    diff_files(trees, file);
}

/* `expected` has a word for each old line from the first on: `=7` if it is intact on line 7, `~7` if it is
 * edited,
 * `-` if it is gone and `?` if it is unknown. In another file than `home`, it is `=FILE:7`. */
static inline void check_lines(const struct trees *trees, const char *file, const char *home,
                               const char *expected) {
    g_autoptr(GString) actual = g_string_new(NULL);
    uint32_t line = 1;
    for (const char *word = expected; word; word = strchr(word + 1, ' '), line++) {
        struct pgo_spot new;
        enum pgo_source_fate fate = pgo_source_follow(trees->diff, spot(trees, file, line, 0), &new);
        g_string_append_printf(actual, " %c", "?=~-"[fate]);
        if (fate == PGO_SOURCE_UNKNOWN || fate == PGO_SOURCE_GONE)
            continue;
        if (strcmp(new.file->text, home) != 0)
            g_string_append_printf(actual, "%s:", new.file->text);
        g_string_append_printf(actual, "%u", new.line);
    }
    g_assert_cmpstr(actual->str + 1, ==, expected);
}
