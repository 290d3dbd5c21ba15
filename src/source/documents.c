#include "source/documents.h"

#include "source/locate.h"

/* How many files are mapped at once while looking for changes. */
enum { BATCH = 2048 };

static struct pgo_document *add(struct pgo_documents *documents, enum pgo_side side,
                                const struct pgo_name *path, GBytes *bytes) {
    if (!bytes)
        return NULL;
    struct pgo_document *document = pgo_document_create(path, bytes);
    PGO_PUSH(documents->sides[side], document);
    if (side == PGO_NEW)
        g_hash_table_insert(documents->by_file[side], (void *)path, document);
    return document;
}

static void make_twins(struct pgo_document *old, struct pgo_document *new) {
    old->twin = new;
    new->twin = old;
    old->is_unchanged = new->is_unchanged = g_bytes_equal(old->bytes, new->bytes);
}

static bool is_too_large(GBytes *bytes) {
    return bytes && g_bytes_get_size(bytes) > PGO_MAX_SOURCE_SIZE;
}

static struct pgo_error *add_versions(struct pgo_documents *documents, const struct pgo_name *path,
                                      GBytes *old_bytes, GBytes *new_bytes) {
    if (is_too_large(old_bytes) || is_too_large(new_bytes))
        return pgo_error_advise(
            pgo_error_create("%s: too large for a source file, at 512 MB or more", path->text),
            "move it out of the source folder");
    struct pgo_document *old = add(documents, PGO_OLD, path, old_bytes);
    struct pgo_document *new = add(documents, PGO_NEW, path, new_bytes);
    if (old && new)
        make_twins(old, new);
    return NULL;
}

static struct pgo_error *read_paths(struct pgo_documents *documents, pgo_name_list paths, bool only_changed) {
    struct pgo_error *error = NULL;
    for (size_t first = 0; first < paths.len && !error; first += BATCH) {
        size_t count = MIN(paths.len - first, BATCH);
        GBytes *old[BATCH] = {0}, *new[BATCH] = {0};
        error = pgo_tree_read(documents->trees[PGO_OLD], paths.at + first, count, old)
                    ?: pgo_tree_read(documents->trees[PGO_NEW], paths.at + first, count, new);
        for (size_t i = 0; i < count; i++) {
            if (!error && !(only_changed && old[i] && new[i] && g_bytes_equal(old[i], new[i])))
                error = add_versions(documents, paths.at[first + i], old[i], new[i]);
            g_bytes_unref(old[i]);
            g_bytes_unref(new[i]);
        }
    }
    return error;
}

static void index_spellings(struct pgo_documents *documents, pgo_name_list files,
                            const struct pgo_name **paths) {
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (document, documents->sides[PGO_OLD])
        g_hash_table_insert(by_path, (void *)(*document)->path, *document);
    for (uint32_t i = files.len; i-- > 0;) {
        struct pgo_document *document = g_hash_table_lookup(by_path, paths[i]);
        if (document) {
            document->spelling = files.at[i];
            g_hash_table_insert(documents->by_file[PGO_OLD], (void *)files.at[i], document);
        }
    }
}

struct pgo_error *pgo_documents_init(struct pgo_documents *documents, struct pgo_names *names,
                                     const char *old_tree, const char *new_tree, pgo_name_list files) {
    *documents = (struct pgo_documents){
        .names = names, .by_file = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)}};
    PGO_TRY(pgo_tree_create_of_folder(new_tree, &documents->trees[PGO_NEW]));
    PGO_TRY(pgo_tree_create(old_tree, new_tree, &documents->trees[PGO_OLD]));

    g_autofree const struct pgo_name **paths = g_new(const struct pgo_name *, files.len);
    pgo_locate_files(documents->trees[PGO_OLD], names, files, paths);
    PGO_GUARD(pgo_name_list_deinit) pgo_name_list found = {0};
    for (uint32_t i = 0; i < files.len; i++)
        if (paths[i])
            PGO_PUSH(found, paths[i]);
    if (found.len == 0)
        return pgo_error_advise(pgo_error_create("%s: holds none of the old binary's source files%s%s",
                                                 old_tree, files.len ? ", such as " : "",
                                                 files.len ? files.at[0]->text : ""),
                                "name the sources that the old binary was built from");
    pgo_name_list_sort(&found);
    PGO_TRY(read_paths(documents, found, false));
    index_spellings(documents, files, paths);
    return NULL;
}

void pgo_documents_deinit(struct pgo_documents *documents) {
    for (enum pgo_side side = 0; side < PGO_SIDES; side++) {
        PGO_FOREACH (document, documents->sides[side])
            pgo_document_destroy(*document);
        PGO_FREE(documents->sides[side]);
        g_hash_table_unref(documents->by_file[side]);
        pgo_tree_destroy(documents->trees[side]);
    }
}

/* The hash of the last `parts` parts of the path, or with 0 of the content. */
static uint64_t identity_of(const struct pgo_document *document, unsigned parts) {
    if (parts == 0)
        return pgo_mix(g_bytes_hash(document->bytes), g_bytes_get_size(document->bytes));
    const char *path = document->path->text, *tail = path + document->path->len;
    while (tail > path && (tail[-1] != '/' || --parts))
        tail--;
    return pgo_mix(0, g_str_hash(tail));
}

static void find_moved_files(struct pgo_documents *documents, unsigned parts) {
    PGO_GUARD(pgo_candidates_deinit) struct pgo_candidates candidates = {0};
    for (enum pgo_side side = 0; side < PGO_SIDES && (side == PGO_OLD || candidates.sides[PGO_OLD].len);
         side++)
        PGO_FOREACH (document, documents->sides[side])
            if (!(*document)->twin)
                pgo_candidates_add(&candidates, side, identity_of(*document, parts), *document);
    pgo_candidates_pair(&candidates, PGO_IF_UNIQUE);
    PGO_FOREACH (pair, candidates.sides[PGO_OLD])
        make_twins(pair->item, pair->match);
}

struct pgo_error *pgo_documents_add_changed(struct pgo_documents *documents) {
    PGO_GUARD(pgo_name_list_deinit) pgo_name_list paths = {0};
    pgo_tree_list_sources(documents->trees[PGO_NEW], documents->names, &paths);
    PGO_FILTER(path, paths, !g_hash_table_contains(documents->by_file[PGO_NEW], *path));
    pgo_name_list_sort(&paths);
    PGO_TRY(read_paths(documents, paths, true));
    for (unsigned parts = 0; parts <= 3; parts++)
        find_moved_files(documents, parts);
    return NULL;
}
