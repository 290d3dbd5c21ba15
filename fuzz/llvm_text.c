/* LLVM's text format, and the lists that steer a merge. */
#include "flags/spelling.h"
#include "support/profile_checks.h"

static void check_lists(const char *path, const uint8_t *bytes, size_t size) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    g_autoptr(GHashTable) new_names = g_hash_table_new(NULL, NULL);
    PGO_OWNED(pgo_profile) *profile = NULL;
    if (fuzz_succeeds(pgo_renames_read(names, path, new_names)) && g_hash_table_size(new_names)) {
        fuzz_require(read_profile(names, "to-rename", NULL, &profile));
        pgo_profile_rename(profile, new_names);
        check_round_trip(profile, &(size_t){size});
    }
    PGO_GUARD(pgo_name_list_deinit) pgo_name_list symbols = {0};
    fuzz_succeeds(pgo_symbols_read(names, path, &symbols));
    /* A list of inputs has the folders in it searched, so none may lie outside this one. */
    PGO_GUARD(pgo_inputs_deinit) pgo_inputs inputs = {0};
    if (!memchr(bytes, '/', size) && !memchr(bytes, '.', size))
        fuzz_succeeds(pgo_inputs_add_list(&inputs, path));
}

static void check_spelling(const char *path, size_t dice) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    fuzz_require(pgo_file_init(&file, path));
    const struct pgo_format *format;
    if (fuzz_succeeds(pgo_profile_read_file(names, &file, &fuzz_one_thread, &format, &profile)) &&
        format == &pgo_format_llvm_text)
        fuzz_succeeds(pgo_spelling_check_llvm(&file, dice % 2 ? 14 : 22));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = fuzz_file("input", bytes, size);
    /* No profile is without a colon. */
    if (!memchr(bytes, ':', size)) {
        check_lists(path, bytes, size);
        return 0;
    }
    check_profile(path, size);
    check_spelling(path, size);
    return 0;
}
