/* An ELF file, through its DWARF and probes to outlines, and on through the matcher.
 *
 * A file that only completes a program's debug information is put where the programs of the seeds' script
 * look for it. */
#include "support/fuzz.h"

#include "binary/elf.h"
#include "format/reader.h"
#include "refresh/refresh.h"

#include <stdio.h>

static void refresh(const char *profile_path, const char *binary) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    fuzz_require(pgo_file_init(&file, profile_path));
    fuzz_require(pgo_profile_read_file(names, &file, &fuzz_one_thread, NULL, &profile));
    const struct pgo_refresh_options options = {
        .evidence = {(const char *[]){binary, NULL}, .debug_folders = (const char *[]){fuzz_path("."), NULL}},
        .match = {.thresholds = {PGO_DEFAULT_RENAME_SIMILARITY, PGO_DEFAULT_RENAME_CALLS,
                                 PGO_DEFAULT_RENAME_SITES},
                  .parallel = fuzz_one_thread},
        .keeps_code = true};
    PGO_GUARD(pgo_refreshed_deinit) struct pgo_refreshed refreshed = {0};
    fuzz_succeeds(pgo_refresh(profile, &options, &refreshed));
}

static void refresh_with_part(const char *input, const char *part, const char *profile, const char *binary) {
    g_assert_cmpint(rename(input, fuzz_path(part)), ==, 0);
    refresh(profile, binary);
    g_assert_cmpint(remove(fuzz_path(part)), ==, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *input = fuzz_file("input", bytes, size);
    PGO_GUARD(pgo_elf_deinit) struct pgo_elf elf = {0};
    if (!fuzz_succeeds(pgo_elf_init_sections(&elf, input)))
        return 0;
    const char *split_program = pgo_elf_section(&elf, ".debug_rnglists.dwo") ? "split-5" : "split-4";
    if (pgo_elf_section(&elf, ".debug_cu_index"))
        refresh_with_part(input, "work.dwp", "lines.prof", split_program);
    else if (pgo_elf_section(&elf, ".debug_info.dwo"))
        refresh_with_part(input, "work.dwo", "lines.prof", split_program);
    else if (elf.code.len == 0)
        refresh_with_part(input, "supplement", "gcc.prof", "shrunk");
    else if (pgo_elf_section(&elf, ".pseudo_probe"))
        refresh("probes.prof", input);
    else
        refresh(pgo_elf_section(&elf, ".comment") ? "gcc.prof" : "lines.prof", input);
    return 0;
}
