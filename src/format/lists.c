#include "format/lists.h"

#include "format/llvm.h"

#include <dirent.h>
#include <errno.h>

typedef struct pgo_error *item_handler(void *context, const struct pgo_file *file, struct pgo_text item);

static struct pgo_error *for_each_item(const char *path, item_handler *handle, void *context) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_TRY(pgo_file_init(&file, path));
    struct pgo_text rest, line;
    PGO_TRY(pgo_text_of_file(&file, &rest));
    while (pgo_text_next_line(&rest, &line)) {
        pgo_text_skip_blanks(&line);
        if (memchr(line.at, '\0', pgo_text_len(line)) || memchr(line.at, '\r', pgo_text_len(line)))
            return pgo_error_advise(pgo_text_error(&file, line.at, "this is not a line of text"),
                                    "give a list with one item per line, and LF or CRLF between them");
        if (*line.at != '#')
            PGO_TRY(handle(context, &file, line));
    }
    return NULL;
}

/* Inputs */

void pgo_inputs_deinit(pgo_inputs *inputs) {
    PGO_FOREACH (input, *inputs) {
        g_free(input->path);
        pgo_file_deinit(&input->file);
    }
    PGO_FREE(*inputs);
}

struct pgo_error *pgo_input_open(const struct pgo_input *input, struct pgo_file *storage,
                                 const struct pgo_file **ret) {
    *ret = input->file.bytes ? &input->file : storage;
    return input->file.bytes ? NULL : pgo_file_init(storage, input->path);
}

enum pgo_family pgo_inputs_family(pgo_inputs inputs) {
    PGO_FOREACH (input, inputs) {
        const struct pgo_format *format = NULL;
        /* Whoever reads the input meets the error again. */
        struct pgo_error *error = input->file.path ? NULL : pgo_file_init(&input->file, input->path);
        pgo_error_destroy(error || !input->file.bytes ? error : pgo_format_of_file(&input->file, &format));
        if (format)
            return pgo_format_family(format);
    }
    return PGO_FAMILY_SAMPLES;
}

/* Leaves out what a killed writer left behind, too. */
static int is_worth_listing(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
           !g_str_has_prefix(entry->d_name, ".pgokit-");
}

static struct pgo_error *add_path(pgo_inputs *inputs, const char *path, uint64_t weight,
                                  bool is_from_folder) {
    if (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        PGO_PUSH(*inputs, (struct pgo_input){g_strdup(path), weight, .is_from_folder = is_from_folder});
        return NULL;
    }
    struct dirent **entries;
    int count = scandir(path, &entries, is_worth_listing, alphasort);
    if (count < 0)
        return pgo_error_advise(pgo_error_from_errno(path, "list"), "check the folder's permissions");
    struct pgo_error *error = NULL;
    for (int i = 0; i < count; i++) {
        g_autofree char *child = g_build_filename(path, entries[i]->d_name, NULL);
        free(entries[i]);
        /* Following it could count files twice, or for ever. */
        if (!error && g_file_test(child, G_FILE_TEST_IS_SYMLINK) && g_file_test(child, G_FILE_TEST_IS_DIR))
            error = pgo_error_advise(
                pgo_error_create("%s: a link to a folder lies within a folder of inputs", child),
                "move the link away, and name it as an input of its own if it is one");
        error = error ?: add_path(inputs, child, weight, true);
    }
    free(entries);
    return error;
}

struct pgo_error *pgo_inputs_add(pgo_inputs *inputs, const char *path, uint64_t weight) {
    return add_path(inputs, path, weight, false);
}

/* Steps over "WEIGHT," if a path follows. */
static bool take_weight(struct pgo_text *text, uint64_t *weight) {
    struct pgo_text rest = *text;
    if (!pgo_text_decimal(&rest, weight) || *weight == 0)
        return false;
    pgo_text_skip_blanks(&rest);
    if (!pgo_text_skip(&rest, ","))
        return false;
    pgo_text_skip_blanks(&rest);
    if (rest.at < rest.end)
        *text = rest;
    return rest.at < rest.end;
}

/* No shell expands a ~ after the comma; llvm-profdata does. */
static struct pgo_error *add_weighted(pgo_inputs *inputs, const char *path, uint64_t weight) {
    g_autofree char *at_home =
        g_str_has_prefix(path, "~/") ? g_build_filename(g_getenv("HOME") ?: "~", path + 1, NULL) : NULL;
    return pgo_inputs_add(inputs, at_home ?: path, weight);
}

#define WEIGHT_REMEDY "write it as WEIGHT,PATH, where the weight is a whole number from 1"

struct pgo_error *pgo_inputs_add_weighted(pgo_inputs *inputs, const char *text) {
    struct pgo_text rest = {text, strchr(text, '\0')};
    uint64_t weight;
    if (!take_weight(&rest, &weight))
        return pgo_error_advise(pgo_error_create("`%s` is not a weighted input", text), WEIGHT_REMEDY);
    return add_weighted(inputs, rest.at, weight);
}

static struct pgo_error *add_listed_input(void *inputs, const struct pgo_file *file, struct pgo_text item) {
    uint64_t weight;
    bool is_weighted = take_weight(&item, &weight);
    g_autofree char *path = g_strndup(item.at, pgo_text_len(item));
    if (!is_weighted && strchr(path, ',') && !g_file_test(path, G_FILE_TEST_EXISTS))
        return pgo_error_advise(
            pgo_text_error(file, item.at, "`%s` is neither a file nor a weighted input", path),
            WEIGHT_REMEDY);
    return is_weighted ? add_weighted(inputs, path, weight) : pgo_inputs_add(inputs, path, 1);
}

struct pgo_error *pgo_inputs_add_list(pgo_inputs *inputs, const char *list_path) {
    return for_each_item(list_path, add_listed_input, inputs);
}

/* Names */

struct name_reader {
    struct pgo_names *names;
    GHashTable *new_names;
    pgo_name_list *symbols;
};

static struct pgo_text take_word(struct pgo_text *text) {
    struct pgo_text word = {text->at, text->at};
    while (word.end < text->end && !pgo_is_blank(*word.end))
        word.end++;
    text->at = word.end;
    pgo_text_skip_blanks(text);
    return word;
}

static struct pgo_error *add_rename(void *context, const struct pgo_file *file, struct pgo_text item) {
    const struct name_reader *reader = context;
    struct pgo_text old_text = take_word(&item), new_text = take_word(&item);
    if (pgo_text_len(new_text) == 0 || pgo_text_len(item))
        return pgo_error_advise(pgo_text_error(file, old_text.at, "expected two names"),
                                "write the old symbol, a space and the new symbol");
    const struct pgo_name *old = pgo_llvm_name(reader->names, old_text),
                          *new = pgo_llvm_name(reader->names, new_text);
    const struct pgo_name *earlier = g_hash_table_lookup(reader->new_names, old);
    if (earlier && earlier != new)
        return pgo_error_advise(
            pgo_text_error(file, old_text.at, "%s already has the new name %s", old->text, earlier->text),
            "remove one of the two lines");
    g_hash_table_insert(reader->new_names, (void *)old, (void *)new);
    g_hash_table_insert(reader->new_names, (void *)pgo_names_intern_guid(reader->names, pgo_name_guid(old)),
                        (void *)new);
    return NULL;
}

struct pgo_error *pgo_renames_read(struct pgo_names *names, const char *path, GHashTable *new_names) {
    return for_each_item(path, add_rename, &(struct name_reader){.names = names, .new_names = new_names});
}

static struct pgo_error *add_symbol(void *context, G_GNUC_UNUSED const struct pgo_file *file,
                                    struct pgo_text item) {
    const struct name_reader *reader = context;
    PGO_PUSH(*reader->symbols, pgo_names_intern(reader->names, item.at, pgo_text_len(item)));
    return NULL;
}

struct pgo_error *pgo_symbols_read(struct pgo_names *names, const char *path, pgo_name_list *symbols) {
    return for_each_item(path, add_symbol, &(struct name_reader){.names = names, .symbols = symbols});
}
