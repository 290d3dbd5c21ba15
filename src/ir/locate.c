#include "ir/locate.h"

#include "ir/protocol.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

/* The folder of libpgokit, or NULL if this is the program. */
static char *library_folder(void) {
    Dl_info info;
    struct link_map *self = NULL;
    /* Unlike the library's name, its origin is absolute even if LD_LIBRARY_PATH was not. */
    char origin[PATH_MAX];
    if (!dladdr1(library_folder, &info, (void **)&self, RTLD_DL_LINKMAP) || !*self->l_name ||
        dlinfo(self, RTLD_DI_ORIGIN, origin) != 0)
        return NULL;
    return g_strdup(origin);
}

struct pgo_error *pgo_ir_locate_helper(const char *module, char **ret) {
    g_autofree char *folder = library_folder();
    /* NOLINTNEXTLINE(bugprone-branch-clone): they differ if the library lies deeper than lib/. */
    const char *installed = folder ? PGOKIT_HELPER_FROM_LIBRARY : PGOKIT_HELPER_FROM_PROGRAM;
    if (!folder) {
        g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
        if (!program)
            return pgo_error_advise(pgo_error_from_errno(module, "find pgokit-ir, which reads LLVM IR"),
                                    "mount /proc");
        folder = g_path_get_dirname(program);
    }
    const char *const places[] = {".", installed};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        *ret = g_build_filename(folder, places[i], "pgokit-ir", NULL);
        if (g_file_test(*ret, G_FILE_TEST_EXISTS))
            return NULL;
        g_clear_pointer(ret, g_free);
    }
    return pgo_error_advise(
        pgo_error_create("%s: reading LLVM IR takes pgokit-ir, which is neither in %s nor in %s/%s", module,
                         folder, folder, installed),
        "install LLVM %d's development files (on Debian, llvm-%d-dev) and build pgokit again",
        PGO_IR_LLVM_VERSION, PGO_IR_LLVM_VERSION);
}
