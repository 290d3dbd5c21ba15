#include "source/tree.h"

#include "base/text.h"
#include "source/git.h"

struct pgo_tree {
    char *folder;
    GHashTable *blobs; /* of a revision: object ids by path */
};

static struct pgo_text text_of(GBytes *bytes) {
    size_t size;
    const char *at = g_bytes_get_data(bytes, &size) ?: "";
    return (struct pgo_text){at, at + size};
}

/* Each entry reads "MODE TYPE ID\tPATH\0". */
static void index_blobs(struct pgo_tree *tree, struct pgo_text listing) {
    tree->blobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (const char *end; (end = memchr(listing.at, '\0', pgo_text_len(listing))); listing.at = end + 1) {
        struct pgo_text entry = {listing.at, end};
        if (!pgo_text_skip(&entry, "100") || !pgo_text_skip_past(&entry, " blob "))
            continue;
        const char *id = entry.at;
        if (pgo_text_skip_past(&entry, "\t"))
            g_hash_table_insert(tree->blobs, g_strdup(entry.at), g_strndup(id, entry.at - 1 - id));
    }
}

struct pgo_error *pgo_tree_create_of_folder(const char *folder, struct pgo_tree **ret) {
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return pgo_error_advise(pgo_error_create("%s: not a folder", folder),
                                "name the folder that holds the sources");
    *ret = g_new0(struct pgo_tree, 1);
    (*ret)->folder = g_strdup(folder);
    return NULL;
}

struct pgo_error *pgo_tree_create(const char *name, const char *working_folder, struct pgo_tree **ret) {
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        return pgo_tree_create_of_folder(name, ret);
    g_autoptr(GBytes) listing = NULL;
    struct pgo_error *cause = pgo_git_run(
        working_folder, (const char *[]){"ls-tree", "-r", "-z", "--", name, NULL}, NULL, &listing);
    if (cause) {
        struct pgo_error *error = pgo_error_advise(
            pgo_error_create("%s: not a folder, and not readable as a Git revision (%s)", name,
                             cause->message),
            "%s", cause->remedy ?: "name the folder of the sources, or their commit, tag or branch");
        pgo_error_destroy(cause);
        return error;
    }
    PGO_TRY(pgo_tree_create_of_folder(working_folder, ret));
    index_blobs(*ret, text_of(listing));
    return NULL;
}

void pgo_tree_destroy(struct pgo_tree *tree) {
    if (!tree)
        return;
    g_clear_pointer(&tree->blobs, g_hash_table_unref);
    g_free(tree->folder);
    g_free(tree);
}

bool pgo_tree_has(const struct pgo_tree *tree, const char *path) {
    if (tree->blobs)
        return g_hash_table_contains(tree->blobs, path);
    g_autofree char *full_path = g_build_filename(tree->folder, path, NULL);
    return g_file_test(full_path, G_FILE_TEST_IS_REGULAR);
}

static bool is_source(const char *name) {
    static const char *const extensions[] = {".c",    ".cc",  ".cpp", ".cxx", ".c++", ".C",
                                             ".cppm", ".h",   ".hh",  ".hpp", ".hxx", ".h++",
                                             ".inc",  ".inl", ".ipp", ".tcc", ".rs",  NULL};
    const char *extension = strrchr(name, '.');
    return extension && g_strv_contains(extensions, extension);
}

static void list_under(const struct pgo_tree *tree, const char *subfolder, struct pgo_names *names,
                       pgo_name_list *paths) {
    g_autofree char *folder = g_build_filename(tree->folder, subfolder, NULL);
    g_autoptr(GDir) entries =
        g_file_test(folder, G_FILE_TEST_IS_SYMLINK) && *subfolder ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(subfolder, name, NULL);
        if (is_source(name) && pgo_tree_has(tree, path))
            PGO_PUSH(*paths, pgo_names_intern_string(names, path));
        else if (name[0] != '.')
            list_under(tree, path, names, paths);
    }
}

void pgo_tree_list_sources(const struct pgo_tree *tree, struct pgo_names *names, pgo_name_list *paths) {
    list_under(tree, "", names, paths);
}

/* Each answer reads "ID blob SIZE\nCONTENT\n". NULL if the next does not. */
static GBytes *next_blob(GBytes *answers, struct pgo_text *rest) {
    struct pgo_text header;
    uint64_t size;
    if (!pgo_text_next_line(rest, &header) || !pgo_text_skip_past(&header, " blob ") ||
        !pgo_text_decimal(&header, &size) || size > pgo_text_len(*rest))
        return NULL;
    rest->at += size;
    return g_bytes_new_from_bytes(answers, rest->at - size - text_of(answers).at, size);
}

static struct pgo_error *read_blobs(const struct pgo_tree *tree, const struct pgo_name *const *paths,
                                    size_t count, GBytes **contents) {
    g_autoptr(GString) requests = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (pgo_tree_has(tree, paths[i]->text))
            g_string_append_printf(requests, "%s\n",
                                   (char *)g_hash_table_lookup(tree->blobs, paths[i]->text));
    g_autoptr(GBytes) answers = NULL;
    PGO_TRY(pgo_git_run(tree->folder, (const char *[]){"cat-file", "--batch", "--buffer", NULL},
                        requests->str, &answers));
    struct pgo_text rest = text_of(answers);
    for (size_t i = 0; i < count; i++)
        if (pgo_tree_has(tree, paths[i]->text) && !(contents[i] = next_blob(answers, &rest)))
            return pgo_error_advise(
                pgo_error_create("%s: the repository lacks the old content", paths[i]->text),
                "fetch the revision in full, or give the old sources as a folder");
    return NULL;
}

struct pgo_error *pgo_tree_read(const struct pgo_tree *tree, const struct pgo_name *const *paths,
                                size_t count, GBytes **contents) {
    if (tree->blobs)
        return read_blobs(tree, paths, count, contents);
    for (size_t i = 0; i < count; i++) {
        if (!pgo_tree_has(tree, paths[i]->text))
            continue;
        g_autofree char *path = g_build_filename(tree->folder, paths[i]->text, NULL);
        PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
        PGO_TRY(pgo_file_init(&file, path));
        contents[i] = g_bytes_ref(file.contents);
    }
    return NULL;
}
