#include "binary/search.h"

struct pgo_error *pgo_search_binary(const char *recorded_path, const struct pgo_build_id *id,
                                    G_GNUC_UNUSED const char *const *folders, char **ret) {
    PGO_GUARD(pgo_elf_deinit) struct pgo_elf elf;
    PGO_TRY(pgo_elf_init(&elf, recorded_path));
    if (pgo_build_id_is_known(id) && !pgo_build_id_equal(id, &elf.build_id))
        return pgo_error_create("%s: not the recorded binary", recorded_path);
    *ret = g_strdup(recorded_path);
    return NULL;
}
