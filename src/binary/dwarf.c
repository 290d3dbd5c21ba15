#include "binary/dwarf.h"

#include "binary/line_header.h"
#include "binary/search.h"

#include <dwarf.h>
#include <inttypes.h>

enum { MAX_ORIGINS = 16 /* in a damaged file, they may form a cycle */ };

/* What one thread has open. */
struct worker {
    Dwarf *main, *supplement;
    GHashTable *roots; /* from a split unit to the Dwarf_Die of its root, which has a handle of its own */
};

struct unit {
    Dwarf_Off root; /* of a split unit, the skeleton's */
    Dwarf_Word line_table;
    bool is_split, is_loaded;
    GMutex lock; /* over loading */
    struct pgo_split_unit split;
};

struct pgo_dwarf {
    const struct pgo_elf *elf; /* the file with the debug information */
    struct pgo_debug_sections sections;
    struct pgo_finding supplement; /* what dwz moved out of it */
    struct pgo_debug_sections supplement_sections;
    struct pgo_split_owner owner;
    PGO_VECTOR(struct unit) units;
    bool has_split_units;
    struct worker *workers;
    unsigned worker_count;
    GRWLock lock; /* over the two tables */
    GHashTable
        *uses; /* from a handle on a split unit to its struct unit, and from one on the supplement to NULL */
    GHashTable *files; /* from the start of a line table to its pgo_paths */
};

struct pgo_error *pgo_dwarf_error(const struct pgo_dwarf *dwarf, Dwarf_Die *die) {
    const char *cause = dwarf_errmsg(-1);
    if (!die)
        return pgo_elf_damage(dwarf->elf, "its debug information: %s", cause);
    return pgo_elf_damage(dwarf->elf, ".debug_info, entry 0x%" PRIx64 ": %s", dwarf_dieoffset(die), cause);
}

/* Handles */

static void note_use(struct pgo_dwarf *dwarf, Dwarf *handle, struct unit *unit) {
    g_rw_lock_writer_lock(&dwarf->lock);
    g_hash_table_insert(dwarf->uses, handle, unit);
    g_rw_lock_writer_unlock(&dwarf->lock);
}

/* Whether the entries of `cu` lie outside the main file. If so, `*ret` is their unit, or NULL for the
 * supplement. */
static bool find_use(struct pgo_dwarf *dwarf, Dwarf_CU *cu, struct unit **ret) {
    g_rw_lock_reader_lock(&dwarf->lock);
    bool found = g_hash_table_lookup_extended(dwarf->uses, dwarf_cu_getdwarf(cu), NULL, (void **)ret);
    g_rw_lock_reader_unlock(&dwarf->lock);
    return found;
}

/* NULL on failure, which libdw's functions pass on. */
static Dwarf *handle_of(struct pgo_dwarf *dwarf, unsigned worker_number) {
    struct worker *worker = &dwarf->workers[worker_number];
    if (worker->main)
        return worker->main;
    worker->main = pgo_debug_handle_open(dwarf->sections.at);
    if (worker->main && dwarf->supplement.elf.handle) {
        worker->supplement = pgo_debug_handle_open(dwarf->supplement_sections.at);
        dwarf_setalt(worker->main, worker->supplement);
        note_use(dwarf, worker->supplement, NULL);
    }
    return worker->main;
}

static void destroy_root(void *root) {
    pgo_debug_handle_close(dwarf_cu_getdwarf(((Dwarf_Die *)root)->cu));
    g_free(root);
}

/* Opening */

/* Past the end of the section if the unit has no table. */
static struct pgo_error *find_line_table(const struct pgo_dwarf *dwarf, Dwarf_Die *root, Dwarf_Word *ret) {
    Dwarf_Attribute attribute;
    *ret = UINT64_MAX;
    if (dwarf_attr(root, DW_AT_stmt_list, &attribute) && dwarf_formudata(&attribute, ret) != 0)
        return pgo_dwarf_error(dwarf, root);
    return NULL;
}

static struct pgo_error *add_unit(struct pgo_dwarf *dwarf, Dwarf_Die *root, bool is_split) {
    struct unit unit = {.root = dwarf_dieoffset(root), .line_table = UINT64_MAX, .is_split = is_split};
    if (pgo_cursor_remaining(&dwarf->sections.at[PGO_DEBUG_LINE]))
        PGO_TRY(find_line_table(dwarf, root, &unit.line_table));
    if (is_split && !pgo_skeleton_read(root, &unit.split.skeleton))
        return pgo_dwarf_error(dwarf, root);
    dwarf->has_split_units |= is_split;
    PGO_PUSH(dwarf->units, unit);
    return NULL;
}

static bool has_code(Dwarf_Die *root) {
    return dwarf_hasattr(root, DW_AT_low_pc) || dwarf_hasattr(root, DW_AT_ranges);
}

/* Where Clang has nothing to put in a .dwo file, it still writes a skeleton. */
static bool names_split_file(Dwarf_Die *skeleton) {
    return dwarf_hasattr(skeleton, DW_AT_dwo_name) || dwarf_hasattr(skeleton, DW_AT_GNU_dwo_name);
}

static struct pgo_error *list_units(struct pgo_dwarf *dwarf) {
    Dwarf *handle = handle_of(dwarf, 0);
    if (!handle)
        return pgo_dwarf_error(dwarf, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(handle, unit, &unit, NULL, &type, &root, NULL)) == 0) {
        /* In DWARF 4, libdw takes a skeleton with entries, as -fsplit-dwarf-inlining makes, for a split unit.
         */
        if (type == DW_UT_compile)
            PGO_TRY(add_unit(dwarf, &root, false));
        else if ((type == DW_UT_skeleton || type == DW_UT_split_compile) && has_code(&root))
            PGO_TRY(add_unit(dwarf, &root, names_split_file(&root)));
    }
    return status < 0 ? pgo_dwarf_error(dwarf, NULL) : NULL;
}

static struct pgo_error *find_package(struct pgo_dwarf *dwarf, const struct pgo_parallel *parallel) {
    PGO_LOCAL_VECTOR(uint64_t, ids);
    PGO_FOREACH (unit, dwarf->units)
        if (unit->is_split)
            PGO_PUSH(ids, unit->split.skeleton.id);
    return ids.len ? pgo_split_find_package(&dwarf->owner, ids.at, ids.len, parallel) : NULL;
}

static struct pgo_error *read_files(struct pgo_dwarf *dwarf, const struct pgo_parallel *parallel) {
    PGO_TRY(pgo_search_supplement(dwarf->owner.finder, dwarf->elf, &dwarf->supplement));
    if (dwarf->supplement.elf.handle)
        PGO_TRY(
            pgo_debug_sections_init(&dwarf->supplement_sections, &dwarf->supplement.elf, false, parallel));
    PGO_TRY(pgo_debug_sections_init(&dwarf->sections, dwarf->elf, false, parallel));
    PGO_TRY(list_units(dwarf));
    return find_package(dwarf, parallel);
}

static void destroy_paths(void *paths) {
    PGO_FREE(*(pgo_paths *)paths);
    g_free(paths);
}

struct pgo_error *pgo_dwarf_create(const struct pgo_elf *binary, const struct pgo_elf *debug_file,
                                   struct pgo_finder *finder, const struct pgo_parallel *parallel,
                                   struct pgo_dwarf **ret) {
    PGO_OWNED(pgo_dwarf) *dwarf = g_new0(struct pgo_dwarf, 1);
    dwarf->elf = debug_file;
    dwarf->owner = (struct pgo_split_owner){binary, &dwarf->sections, .finder = finder};
    g_rw_lock_init(&dwarf->lock);
    dwarf->uses = g_hash_table_new(NULL, NULL);
    dwarf->files = g_hash_table_new_full(NULL, NULL, NULL, destroy_paths);
    dwarf->worker_count = pgo_parallel_workers(parallel);
    dwarf->workers = g_new0(struct worker, dwarf->worker_count);
    for (unsigned i = 0; i < dwarf->worker_count; i++)
        dwarf->workers[i].roots = g_hash_table_new_full(NULL, NULL, NULL, destroy_root);
    struct pgo_error *error = pgo_elf_has_dwarf(debug_file) ? read_files(dwarf, parallel) : NULL;
    PGO_FOREACH (unit, dwarf->units)
        g_mutex_init(&unit->lock);
    if (!error)
        *ret = g_steal_pointer(&dwarf);
    return error;
}

void pgo_dwarf_destroy(struct pgo_dwarf *dwarf) {
    if (!dwarf)
        return;
    for (struct worker *worker = dwarf->workers; worker < dwarf->workers + dwarf->worker_count; worker++) {
        g_hash_table_unref(worker->roots);
        pgo_debug_handle_close(worker->main);
        pgo_debug_handle_close(worker->supplement);
    }
    g_free(dwarf->workers);
    PGO_FOREACH (unit, dwarf->units) {
        pgo_split_file_destroy(unit->split.file);
        g_mutex_clear(&unit->lock);
    }
    PGO_FREE(dwarf->units);
    pgo_split_file_destroy(dwarf->owner.package);
    g_free(dwarf->owner.objection);
    g_hash_table_unref(dwarf->uses);
    g_hash_table_unref(dwarf->files);
    g_rw_lock_clear(&dwarf->lock);
    pgo_debug_sections_deinit(&dwarf->sections);
    pgo_debug_sections_deinit(&dwarf->supplement_sections);
    pgo_finding_deinit(&dwarf->supplement);
    g_free(dwarf);
}

/* Units */

uint32_t pgo_dwarf_unit_count(const struct pgo_dwarf *dwarf) {
    return dwarf->units.len;
}

static struct pgo_error *load_once(struct pgo_dwarf *dwarf, struct unit *unit) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&unit->lock);
    if (!unit->is_loaded)
        PGO_TRY(pgo_split_unit_load(&dwarf->owner, &unit->split));
    unit->is_loaded = true;
    return NULL;
}

static struct pgo_error *open_split_unit(struct pgo_dwarf *dwarf, struct worker *worker, struct unit *unit,
                                         Dwarf_Die *ret) {
    const Dwarf_Die *known = g_hash_table_lookup(worker->roots, unit);
    if (known) {
        *ret = *known;
        return NULL;
    }
    PGO_TRY(load_once(dwarf, unit));
    Dwarf *handle = pgo_debug_handle_open(unit->split.sections);
    if (!handle || !pgo_split_find_root(handle, unit->split.skeleton.id, ret)) {
        pgo_debug_handle_close(handle);
        return pgo_error_advise(pgo_error_create("%s: the entries of %s are damaged in its .dwp package",
                                                 dwarf->owner.binary->file.path, unit->split.skeleton.name),
                                "make the package again");
    }
    note_use(dwarf, handle, unit);
    g_hash_table_insert(worker->roots, unit, g_memdup2(ret, sizeof *ret));
    return NULL;
}

struct pgo_error *pgo_dwarf_unit(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit, Dwarf_Die *ret) {
    struct unit *listed = &dwarf->units.at[unit];
    if (listed->is_split)
        return open_split_unit(dwarf, &dwarf->workers[worker], listed, ret);
    return dwarf_offdie(handle_of(dwarf, worker), listed->root, ret) ? NULL : pgo_dwarf_error(dwarf, NULL);
}

struct pgo_error *pgo_dwarf_die(struct pgo_dwarf *dwarf, unsigned worker, struct pgo_die_ref ref,
                                Dwarf_Die *ret) {
    Dwarf_Die root;
    PGO_TRY(pgo_dwarf_unit(dwarf, worker, ref.unit, &root));
    return dwarf_offdie(dwarf_cu_getdwarf(root.cu), ref.offset, ret) ? NULL : pgo_dwarf_error(dwarf, &root);
}

struct pgo_error *pgo_dwarf_producer(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit,
                                     const char **ret) {
    Dwarf_Die root;
    PGO_TRY(pgo_dwarf_unit(dwarf, worker, unit, &root));
    Dwarf_Attribute attribute;
    *ret = dwarf_formstring(dwarf_attr(&root, DW_AT_producer, &attribute)) ?: "";
    return NULL;
}

struct pgo_error *pgo_dwarf_ranges(struct pgo_dwarf *dwarf, Dwarf_Die *die, pgo_range_visitor *visit,
                                   void *context) {
    Dwarf_Attribute list;
    struct unit *unit;
    if (dwarf->has_split_units && dwarf_attr(die, DW_AT_ranges, &list) && find_use(dwarf, die->cu, &unit) &&
        unit)
        return pgo_split_unit_ranges(&unit->split, &list, visit, context);
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
        visit(context, start, end);
    return next < 0 ? pgo_dwarf_error(dwarf, die) : NULL;
}

/* Line tables */

/* Empty if `offset` is out of range. */
static struct pgo_cursor line_table_at(const struct pgo_debug_sections *sections, uint64_t offset) {
    struct pgo_cursor table = sections->at[PGO_DEBUG_LINE];
    pgo_cursor_take(&table, MIN(offset, pgo_cursor_remaining(&table)));
    return table;
}

struct pgo_cursor pgo_dwarf_line_table(const struct pgo_dwarf *dwarf, uint32_t unit) {
    return line_table_at(&dwarf->sections, dwarf->units.at[unit].line_table);
}

static pgo_paths *list_files(const struct pgo_debug_sections *sections, struct pgo_cursor table,
                             const char *build_folder, struct pgo_names *names) {
    const struct pgo_path_sources sources = {sections->at[PGO_DEBUG_STR], sections->at[PGO_DEBUG_LINE_STR],
                                             build_folder};
    struct pgo_line_header header;
    pgo_paths *files = g_new0(pgo_paths, 1);
    struct pgo_error *error = pgo_line_header_read(table, &header);
    if (!error)
        pgo_line_header_list_files(&header, &sources, names, files);
    pgo_error_destroy(error);
    return files;
}

const struct pgo_name *pgo_dwarf_source_file(struct pgo_dwarf *dwarf, struct pgo_names *names, Dwarf_CU *unit,
                                             size_t index) {
    struct unit *split = NULL;
    const struct pgo_debug_sections *sections =
        find_use(dwarf, unit, &split) && !split ? &dwarf->supplement_sections : &dwarf->sections;
    Dwarf_Die root;
    Dwarf_Attribute attribute;
    Dwarf_Word offset = split ? split->line_table : 0;
    if (!dwarf_cu_die(unit, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
        (!split && dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset) != 0))
        return NULL;
    struct pgo_cursor table = line_table_at(sections, offset);

    g_rw_lock_writer_lock(&dwarf->lock);
    pgo_paths *files = g_hash_table_lookup(dwarf->files, table.at);
    if (!files) {
        const char *build_folder = split ? split->split.skeleton.build_folder
                                         : dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &attribute));
        files = list_files(sections, table, build_folder ?: "", names);
        g_hash_table_insert(dwarf->files, (void *)table.at, files);
    }
    g_rw_lock_writer_unlock(&dwarf->lock);
    return index < files->len ? files->at[index] : NULL;
}

/* Entries */

Dwarf_Die *pgo_die_follow(Dwarf_Attribute *reference, Dwarf_Die *ret) {
    if (reference && reference->form == DW_FORM_ref_sup4)
        reference->form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(reference, ret);
}

Dwarf_Attribute *pgo_die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *ret) {
    Dwarf_Die origin;
    for (int step = 0; die && step < MAX_ORIGINS; step++) {
        if (dwarf_attr(die, name, ret))
            return ret;
        die = pgo_die_follow(dwarf_attr(die, DW_AT_abstract_origin, ret)
                                 ?: dwarf_attr(die, DW_AT_specification, ret),
                             &origin);
    }
    return NULL;
}

const char *pgo_die_function_name(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(pgo_die_attribute(die, DW_AT_linkage_name, &attribute)
                                            ?: pgo_die_attribute(die, DW_AT_MIPS_linkage_name, &attribute)
                                            ?: pgo_die_attribute(die, DW_AT_name, &attribute));
    return name && *name ? name : NULL;
}
