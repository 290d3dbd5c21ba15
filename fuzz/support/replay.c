/* Stands in for libFuzzer: gives the target each file in the folder that is named. */
#include "base/file.h"
#include "support/fuzz.h"

#include <stdio.h>

int main(int argc, char **argv) {
    g_autoptr(GDir) folder = argc == 2 ? g_dir_open(argv[1], 0, NULL) : NULL;
    if (!folder) {
        fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
        return 2;
    }
    unsigned replayed = 0;
    for (const char *name; (name = g_dir_read_name(folder)); replayed++) {
        g_autofree char *path = g_build_filename(argv[1], name, NULL);
        fprintf(stderr, "%s\n", path);
        PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
        fuzz_require(pgo_file_init(&file, path));
        LLVMFuzzerTestOneInput(file.bytes, file.size);
    }
    return replayed ? 0 : 1;
}
