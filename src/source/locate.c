#include "source/locate.h"

struct root {
    const char *prefix;      /* ends with a slash */
    uint32_t sources, files; /* found in the tree; sources are not headers */
    uint32_t misses;         /* under the prefix, but not in the tree */
};

static bool is_installed(const char *file) {
    return g_str_has_prefix(file, "/usr/include/") || g_str_has_prefix(file, "/usr/local/include/") ||
           g_str_has_prefix(file, "/usr/lib/") || g_str_has_prefix(file, "/rustc/");
}

static bool is_header(const char *file) {
    const char *extension = strrchr(file, '.');
    return !extension || extension[1] == 'h';
}

/* Without `.` and `..`. A relative path loses its leading `..` parts and gains a slash. */
static char *normalised(const struct pgo_name *file) {
    return g_canonicalize_filename(file->text, "/");
}

static void vote(GHashTable *roots, const struct pgo_tree *tree, const char *file) {
    for (const char *slash = file; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *prefix = g_strndup(file, slash + 1 - file);
        struct root *root = g_hash_table_lookup(roots, prefix);
        if (!root) {
            root = g_new0(struct root, 1);
            root->prefix = prefix;
            g_hash_table_insert(roots, g_steal_pointer(&prefix), root);
        }
        bool is_found = pgo_tree_has(tree, slash + 1);
        root->sources += is_found && !is_header(file);
        root->files += is_found;
        root->misses += !is_found;
    }
}

/* Best first. Of two roots on one path, the shorter leaves the longer suffix. */
static int compare_roots(const struct root *a, const struct root *b) {
    int order = PGO_COMPARE(b->sources, a->sources) ?: PGO_COMPARE(b->files, a->files);
    if (!order && !g_str_has_prefix(a->prefix, b->prefix) && !g_str_has_prefix(b->prefix, a->prefix))
        order = PGO_COMPARE(a->misses, b->misses);
    return order ?: strcmp(a->prefix, b->prefix);
}

static int compare_prefixes(const void *a, const void *b) {
    return strcmp(((const struct root *)a)->prefix, ((const struct root *)b)->prefix);
}

/* The root of the absolute files, or of the relative ones. The caller frees it. */
static char *elect_root(const struct pgo_tree *tree, pgo_name_list files, bool absolute) {
    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    PGO_FOREACH (file, files) {
        g_autofree char *path = normalised(*file);
        if (g_path_is_absolute((*file)->text) == absolute && !is_installed(path))
            vote(roots, tree, path);
    }
    g_autoptr(GList) candidates = g_list_sort(g_hash_table_get_values(roots), compare_prefixes);
    const struct root *best = NULL;
    for (const GList *link = candidates; link; link = link->next)
        if (!best || compare_roots(link->data, best) < 0)
            best = link->data;
    return g_strdup(best ? best->prefix : "/");
}

void pgo_locate_files(const struct pgo_tree *tree, struct pgo_names *names, pgo_name_list files,
                      const struct pgo_name **paths) {
    g_autofree char *absolute_root = elect_root(tree, files, true);
    g_autofree char *relative_root = elect_root(tree, files, false);
    for (uint32_t i = 0; i < files.len; i++) {
        g_autofree char *file = normalised(files.at[i]);
        const char *root = g_path_is_absolute(files.at[i]->text) ? absolute_root : relative_root;
        bool is_found = g_str_has_prefix(file, root) && pgo_tree_has(tree, file + strlen(root));
        paths[i] = is_found ? pgo_names_intern_string(names, file + strlen(root)) : NULL;
    }
}
