/* An ELF file, through its symbols, unwind tables and BOLT's translation to graphs and their hashes, and on
 * to the checking, converting and refreshing of a profile. */
#include "support/fuzz.h"

#include "binary/machine/convert.h"
#include "binary/machine/hash.h"
#include "check/bolt.h"
#include "format/bolt.h"
#include "refresh/bolt/refresh.h"

static void check_graph(const struct pgo_machine_body *body) {
    for (uint32_t block = 0; block < body->blocks.len; block++) {
        g_assert_cmpuint(pgo_machine_block_at(body, body->blocks.at[block].offset), ==, block);
        const struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, block);
        PGO_FOREACH (successor, successors)
            g_assert_cmpuint(*successor, <, body->blocks.len);
    }
    pgo_machine_function_hash(body, true);
    g_free(pgo_machine_block_hashes(body));
}

static void attach(const struct pgo_bolt_profile *profile, struct pgo_machine_program *program) {
    PGO_GUARD(pgo_bolt_attachment_deinit) struct pgo_bolt_attachment attachment = {0};
    fuzz_succeeds(pgo_bolt_attach(
        profile, program, &(struct pgo_bolt_attach_options){.parallel = fuzz_one_thread}, &attachment));
}

static void convert(const struct pgo_bolt_profile *fdata, struct pgo_machine_program *program) {
    PGO_GUARD(pgo_bolt_translation_deinit) struct pgo_bolt_translation translation = {0};
    if (program->is_bolted && !fuzz_succeeds(pgo_bolt_translation_init(&translation, program->elf)))
        return;
    struct pgo_conversion conversion = {program, program->is_bolted ? &translation : NULL,
                                        .parallel = fuzz_one_thread};
    PGO_OWNED(pgo_bolt_profile) *yaml = NULL;
    if (fuzz_succeeds(pgo_bolt_to_yaml(&conversion, fdata, &yaml)))
        attach(yaml, program);
}

static void refresh(const struct pgo_bolt_profile *fdata, const char *old, const char *new) {
    const struct pgo_refresh_options options = {
        .evidence = {(const char *[]){new, NULL}, .old_binary = old},
        .match = {
            .thresholds = {PGO_DEFAULT_RENAME_SIMILARITY, PGO_DEFAULT_RENAME_CALLS, PGO_DEFAULT_RENAME_SITES},
            .parallel = fuzz_one_thread}};
    PGO_GUARD(pgo_bolt_refreshed_deinit) struct pgo_bolt_refreshed refreshed = {0};
    fuzz_succeeds(pgo_bolt_refresh(fdata, PGO_BOLT_FDATA, &options, &refreshed));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *input = fuzz_file("input", bytes, size);
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_elf_deinit) struct pgo_elf elf = {0};
    PGO_OWNED(pgo_machine_program) *program = NULL;
    if (!fuzz_succeeds(pgo_elf_init(&elf, input)) ||
        !fuzz_succeeds(pgo_machine_program_create(&elf, names, &program)))
        return 0;
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_OWNED(pgo_bolt_profile) *fdata = NULL;
    fuzz_require(pgo_file_init(&file, "app.fdata") ?: pgo_bolt_read(names, &file, &fdata));

    /* One job for each input keeps the runs short. */
    if (program->is_bolted || size % 4 == 0) {
        attach(fdata, program);
        convert(fdata, program);
    } else if (size % 4 == 1) {
        refresh(fdata, "app", input);
    } else if (size % 4 == 2) {
        refresh(fdata, input, "app");
    } else if (fuzz_succeeds(pgo_machine_read_bodies(program, NULL, &fuzz_one_thread))) {
        PGO_FOREACH (function, program->functions)
            if (pgo_machine_graph(function))
                check_graph(function->body);
    }
    return 0;
}
