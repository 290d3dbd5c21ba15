#include "support/fuzz.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const struct pgo_parallel fuzz_one_thread = {.threads = 1};

static char *folder;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_path(const char *name) {
    if (!folder) {
        folder = g_dir_make_tmp("pgokit-fuzz-XXXXXX", NULL);
        g_assert_nonnull(folder);
        atexit(remove_folder);
    }
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_intern_string(path);
}

const char *fuzz_file(const char *name, const void *bytes, size_t size) {
    const char *path = fuzz_path(name);
    g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

bool fuzz_succeeds(struct pgo_error *error) {
    if (!error)
        return true;
    g_assert_cmpstr(error->message, >, "");
    pgo_error_destroy(error);
    return false;
}

void fuzz_require(struct pgo_error *error) {
    if (error)
        g_error("%s", error->message);
}
