#include "binary/finder.h"

#include <fts.h>
#include <unistd.h>

/* The files of a folder. It is made on first use, and its files are opened only once a build id is asked for.
 */
struct listing {
    GPtrArray *paths;
    GHashTable *index; /* to arrays of paths: from "NAME", "/EXTENSION" and "//BUILD-ID" */
    bool has_ids;
};

struct pgo_finder {
    char **folders;
    char **stores; /* the user's folders, then the usual ones */
    GMutex lock;   /* over the listings */
    GHashTable *deep, *shallow;
};

static void destroy_listing(void *context) {
    struct listing *listing = context;
    g_hash_table_unref(listing->index);
    g_ptr_array_unref(listing->paths);
    g_free(listing);
}

struct pgo_error *pgo_finder_create(const char *const *folders, struct pgo_finder **ret) {
    folders = folders ?: (const char *const[]){NULL};
    for (const char *const *folder = folders; *folder; folder++)
        if (access(*folder, R_OK) != 0)
            return pgo_error_advise(pgo_error_from_errno(*folder, "open"),
                                    "check the path after --debug-dir");

    g_autofree char *perf_cache = g_build_filename(g_get_home_dir(), ".debug", NULL);
    g_autofree char *debuginfod_cache = g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
    g_autoptr(GStrvBuilder) stores = g_strv_builder_new();
    g_strv_builder_addv(stores, (const char **)folders);
    g_strv_builder_add_many(stores, "/usr/lib/debug", "/usr/lib", perf_cache, debuginfod_cache, NULL);

    struct pgo_finder *finder = *ret = g_new(struct pgo_finder, 1);
    *finder = (struct pgo_finder){
        .folders = g_strdupv((char **)folders),
        .stores = g_strv_builder_end(stores),
        .deep = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_listing),
        .shallow = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_listing),
    };
    g_mutex_init(&finder->lock);
    return NULL;
}

void pgo_finder_destroy(struct pgo_finder *finder) {
    if (!finder)
        return;
    g_strfreev(finder->folders);
    g_strfreev(finder->stores);
    g_hash_table_unref(finder->deep);
    g_hash_table_unref(finder->shallow);
    g_mutex_clear(&finder->lock);
    g_free(finder);
}

/* Listings */

/* Takes `key` over. */
static void index_path(struct listing *listing, char *key, char *path) {
    GPtrArray *paths = g_hash_table_lookup(listing->index, key);
    if (paths)
        g_free(key);
    else
        g_hash_table_insert(listing->index, key, paths = g_ptr_array_new());
    g_ptr_array_add(paths, path);
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static struct listing *list_folder(const char *folder, bool is_deep) {
    struct listing *listing = g_new0(struct listing, 1);
    listing->paths = g_ptr_array_new_with_free_func(g_free);
    listing->index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    FTS *walk =
        fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level > 0 && !is_deep)
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
            continue;
        char *path = g_strdup(entry->fts_path), *name = g_path_get_basename(path);
        g_ptr_array_add(listing->paths, path);
        if (strrchr(name, '.'))
            index_path(listing, g_strconcat("/", strrchr(name, '.'), NULL), path);
        index_path(listing, name, path);
    }
    if (walk)
        fts_close(walk);
    return listing;
}

static char *key_of_id(const struct pgo_build_id *id) {
    return g_strconcat("//", pgo_build_id_text(id).text, NULL);
}

/* A recording may name anything, and a pipe or a device must not be read. */
static bool is_file(const char *path) {
    return strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void index_ids(struct listing *listing) {
    for (unsigned i = 0; i < listing->paths->len; i++) {
        PGO_GUARD(pgo_elf_deinit) struct pgo_elf elf = {0};
        char *path = listing->paths->pdata[i];
        if (is_file(path))
            pgo_error_destroy(pgo_elf_init_sections(&elf, path));
        if (pgo_build_id_is_known(&elf.build_id))
            index_path(listing, key_of_id(&elf.build_id), path);
    }
    listing->has_ids = true;
}

/* NULL if there is none. The array never changes. */
static const GPtrArray *look_up(struct pgo_finder *finder, GHashTable *listings, const char *folder,
                                const char *key) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&finder->lock);
    struct listing *listing = g_hash_table_lookup(listings, folder);
    if (!listing)
        g_hash_table_insert(listings, g_strdup(folder),
                            listing = list_folder(folder, listings == finder->deep));
    if (g_str_has_prefix(key, "//") && !listing->has_ids)
        index_ids(listing);
    return g_hash_table_lookup(listing->index, key);
}

/* The search */

struct search {
    struct pgo_finder *finder;
    const struct pgo_query *query;
    struct pgo_finding *finding;
};

/* The objection to the file, if there is one worth telling. */
static char *examine(const struct pgo_query *query, const char *path, struct pgo_elf *elf, bool *fits) {
    struct pgo_error *error = pgo_elf_init_sections(elf, path);
    if (error) {
        char *objection = g_strdup(error->message);
        pgo_error_destroy(error);
        return objection;
    }
    if (pgo_build_id_is_known(&query->id) && !pgo_build_id_equal(&query->id, &elf->build_id))
        return g_strdup_printf("%s is from another build: its build id is %s, not %s", path,
                               pgo_build_id_text(&elf->build_id).text, pgo_build_id_text(&query->id).text);
    enum pgo_verdict verdict = query->judge(elf, query->context);
    *fits = verdict == PGO_FILE_FITS;
    return verdict == PGO_FILE_OF_OTHER_BUILD ? g_strdup_printf("%s is from another build", path) : NULL;
}

static bool try_path(const struct search *search, const char *path) {
    struct pgo_finding *finding = search->finding;
    if (!is_file(path))
        return false;
    bool fits = false;
    g_autofree char *objection = examine(search->query, path, &finding->elf, &fits);
    if (!finding->objection)
        finding->objection = g_steal_pointer(&objection);
    if (!fits)
        pgo_elf_deinit(&finding->elf);
    return fits;
}

static bool try_in(const struct search *search, const char *folder, const char *path) {
    g_autofree char *whole = g_build_filename(folder, path, NULL);
    return try_path(search, whole);
}

static bool try_listed(const struct search *search, GHashTable *listings, const char *const *folders,
                       const char *key) {
    for (; folders && *folders; folders++) {
        const GPtrArray *paths = look_up(search->finder, listings, *folders, key);
        for (unsigned i = 0; paths && i < paths->len; i++)
            if (try_path(search, paths->pdata[i]))
                return true;
    }
    return false;
}

/* The user's folders come first: without a build id, this machine's file of that name may be a stranger. */
static bool try_paths(const struct search *search) {
    for (const char *const *path = search->query->paths; *path; path++) {
        g_autofree char *name = g_path_get_basename(*path);
        for (char **folder = search->finder->folders; *folder; folder++)
            if (try_in(search, *folder, *path) || try_in(search, *folder, name))
                return true;
        if (try_path(search, *path))
            return true;
    }
    return false;
}

/* The layouts of distributions, of perf's cache, and of what debuginfod's clients have already fetched. */
static bool try_stores(const struct search *search) {
    static const struct {
        bool is_split; /* ".build-id/AB/CDEF", as against "ABCDEF" */
        const char *suffix;
    } layouts[] = {{true, ""},       {true, "/elf"},         {true, "/vdso"},      {true, ".debug"},
                   {true, "/debug"}, {false, "/executable"}, {false, "/debuginfo"}};
    const struct pgo_build_id_text id = pgo_build_id_text(&search->query->id);
    for (char **store = search->finder->stores; *store; store++) {
        for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
            g_autofree char *path = layouts[i].is_split ? g_strdup_printf(".build-id/%.2s/%s%s", id.text,
                                                                          id.text + 2, layouts[i].suffix)
                                                        : g_strconcat(id.text, layouts[i].suffix, NULL);
            if (try_in(search, *store, path))
                return true;
        }
    }
    return false;
}

static bool try_names(const struct search *search) {
    for (const char *const *path = search->query->paths; *path; path++) {
        g_autofree char *name = g_path_get_basename(*path);
        if (try_listed(search, search->finder->deep, (const char *const *)search->finder->folders, name))
            return true;
    }
    return false;
}

/* Takes `key` over. */
static bool try_any_name(const struct search *search, char *key) {
    struct pgo_finder *finder = search->finder;
    bool found = try_listed(search, finder->deep, (const char *const *)finder->folders, key) ||
                 try_listed(search, finder->shallow, search->query->near, key);
    g_free(key);
    return found;
}

bool pgo_finder_find(struct pgo_finder *finder, const struct pgo_query *query, struct pgo_finding *finding) {
    const struct search search = {finder, query, finding};
    bool has_id = pgo_build_id_is_known(&query->id);
    return try_paths(&search) || (has_id && try_stores(&search)) || try_names(&search) ||
           (has_id && try_any_name(&search, key_of_id(&query->id))) ||
           (query->extension && try_any_name(&search, g_strconcat("/", query->extension, NULL)));
}

void pgo_finding_deinit(struct pgo_finding *finding) {
    pgo_elf_deinit(&finding->elf);
    g_clear_pointer(&finding->objection, g_free);
}

struct pgo_error *pgo_finding_error(const struct pgo_finding *finding, const struct pgo_elf *owner,
                                    const char *path) {
    return pgo_error_advise(pgo_error_create("%s: its debug information in %s is missing%s%s",
                                             owner->file.path, path, finding->objection ? "; " : "",
                                             finding->objection ?: ""),
                            "name the folder that holds that file, of this very build, with --debug-dir");
}

void pgo_paths_add_beside(GStrvBuilder *paths, const char *file, const char *name) {
    g_autofree char *real = realpath(file, NULL);
    const char *files[] = {file, real};
    for (size_t i = 0; i < G_N_ELEMENTS(files) && files[i]; i++) {
        g_autofree char *folder = g_path_get_dirname(files[i]);
        g_autofree char *path =
            g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
        g_strv_builder_add(paths, path);
    }
}
