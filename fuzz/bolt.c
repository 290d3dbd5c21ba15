/* BOLT's fdata and YAML. */
#include "format/bolt.h"
#include "flags/spelling.h"
#include "format/yaml.h"
#include "merge/bolt_sum.h"
#include "profile/bolt_view.h"
#include "support/fuzz.h"

/* Sums the files, and returns the text of the result, or NULL if there is none. */
static char *merge(struct pgo_names *names, const char *path, const char *other, const char *output) {
    struct pgo_input inputs[] = {{(char *)path, .weight = 1}, {(char *)other, .weight = 2}};
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    PGO_OWNED(pgo_bolt_profile) *sum = NULL;
    if (!fuzz_succeeds(pgo_bolt_sum(names, (pgo_inputs){inputs, .len = other ? 2 : 1}, &fuzz_one_thread, NULL,
                                    warnings, &sum)))
        return NULL;
    pgo_profile_destroy(pgo_bolt_view(sum));
    char *text = NULL;
    if (fuzz_succeeds(pgo_bolt_write(sum, output)))
        g_assert_true(g_file_get_contents(output, &text, NULL, NULL));
    return text;
}

/* NULL unless the document can be read. */
static char *in_flow_style(const struct pgo_file *file, bool quick) {
    struct pgo_yaml yaml;
    pgo_yaml_init(&yaml, file,
                  (struct pgo_text){(const char *)file->bytes, (const char *)file->bytes + file->size},
                  quick);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer copy = {0};
    pgo_yaml_copy(&yaml, &copy);
    return fuzz_succeeds(pgo_yaml_finish(&yaml)) ? g_strndup(copy.at, copy.len) : NULL;
}

static void check_scanner_against_libyaml(const char *path) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    fuzz_require(pgo_file_init(&file, path));
    g_autofree char *scanned = in_flow_style(&file, true);
    g_autofree char *parsed = scanned ? in_flow_style(&file, false) : NULL;
    g_assert_cmpstr(scanned, ==, parsed);
}

/* Only a file that `merge` has taken. */
static void check_spelling(struct pgo_names *names, const char *path, size_t dice) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    fuzz_require(pgo_file_init(&file, path));
    PGO_OWNED(pgo_bolt_profile) *profile = NULL;
    fuzz_require(pgo_bolt_read(names, &file, &profile));
    fuzz_succeeds(pgo_spelling_check_bolt(&file, &profile->header, dice % 2 ? 16 : 22));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    const char *input = fuzz_file("input", bytes, size), *written = fuzz_path("written");
    check_scanner_against_libyaml(input);
    /* Some inputs are added to a file of their form, and some to themselves. */
    const char *partners[] = {NULL, input, size && *bytes == '-' ? "partner.yaml" : "partner.fdata"};
    g_autofree char *first = merge(names, input, partners[size % G_N_ELEMENTS(partners)], written);
    if (first) {
        g_autofree char *second = merge(names, written, NULL, fuzz_path("again"));
        g_assert_cmpstr(first, ==, second);
        check_spelling(names, input, size);
    }
    return 0;
}
