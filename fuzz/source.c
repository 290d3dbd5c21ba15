/* Two versions of a source file, through the tokenizer and the diff.
 *
 * The first byte is R for Rust, and a form feed ends the old version. A second one starts another new file.
 */
#include "support/fuzz.h"

#include "base/text.h"
#include "source/diff.h"

static struct pgo_text next_part(struct pgo_text *rest) {
    const char *end = memchr(rest->at, '\f', pgo_text_len(*rest)) ?: rest->end;
    const struct pgo_text part = {rest->at, end};
    rest->at = end + (end < rest->end);
    return part;
}

static void write_part(const char *folder, const char *name, struct pgo_text part) {
    g_assert_cmpint(g_mkdir_with_parents(fuzz_path(folder), 0700), ==, 0);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    fuzz_file(path, part.at, pgo_text_len(part));
}

static void follow(const struct pgo_source_diff *diff, struct pgo_spot old) {
    struct pgo_spot new;
    const enum pgo_source_fate fate = pgo_source_follow(diff, old, &new);
    if (fate == PGO_SOURCE_INTACT || fate == PGO_SOURCE_EDITED) {
        g_assert_cmpuint(new.line, >, 0);
        pgo_source_new_function_at(diff, new);
    }
    const struct pgo_source_function *function = pgo_source_old_function_at(diff, old);
    if (function) {
        pgo_source_successor(diff, function);
        pgo_source_renamed(diff, function->name);
        pgo_source_old_line_has(diff, function->declaration, function->name->text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0)
        return 0;
    const bool is_rust = bytes[0] == 'R';
    const char *name = is_rust ? "a.rs" : "a.cpp", *old_tree = is_rust ? "old-rust" : "old",
               *new_tree = is_rust ? "new-rust" : "new";
    struct pgo_text rest = {(const char *)bytes + 1, (const char *)bytes + size};
    const struct pgo_text old = next_part(&rest);
    write_part(old_tree, name, old);
    write_part(new_tree, name, next_part(&rest));
    write_part(new_tree, is_rust ? "b.rs" : "b.cpp", rest);

    PGO_OWNED(pgo_names) *names = pgo_names_create();
    const struct pgo_name *file = pgo_names_intern_string(names, name);
    PGO_OWNED(pgo_source_diff) *diff = NULL;
    fuzz_require(pgo_source_diff_create(names, fuzz_path(old_tree), fuzz_path(new_tree),
                                        (pgo_name_list){.at = &file, .len = 1}, &fuzz_one_thread, &diff));
    uint32_t line_count = 1;
    for (const char *at = old.at; at < old.end; at++)
        line_count += *at == '\n';
    for (uint32_t line = 1; line <= line_count + 1; line++)
        for (uint32_t column = 0; column < 16; column += 5)
            follow(diff, (struct pgo_spot){file, line, column});
    return 0;
}
