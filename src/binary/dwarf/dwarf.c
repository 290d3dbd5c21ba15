#include "binary/dwarf/dwarf.h"

#include "binary/dwarf/line_header.h"
#include "binary/dwarf/source_files.h"
#include "binary/dwarf/split.h"
#include "binary/search.h"

struct compilation {
    const struct pgo_cu *unit;
    struct pgo_split_unit *split; /* or NULL */
};

struct pgo_dwarf {
    struct pgo_debug_sections sections, supplement_sections;
    struct pgo_cu_list units, supplement_units;
    struct pgo_finding supplement; /* what dwz moved out of the file */
    struct pgo_split_owner owner;
    PGO_VECTOR(struct compilation) compilations;
    GMutex lock;       /* over `files` */
    GHashTable *files; /* from the start of a line table to its pgo_source_files */
};

static struct pgo_error *read_file(const struct pgo_elf *elf, const struct pgo_parallel *parallel,
                                   struct pgo_debug_sections *sections, struct pgo_cu_list *units) {
    PGO_TRY(pgo_debug_sections_init(sections, elf, false, parallel));
    memcpy(units->sections, sections->at, sizeof units->sections);
    return pgo_cu_list_read(units, NULL);
}

/* Where Clang has nothing to put in a .dwo file, it still writes a skeleton, which names none. */
static bool is_split(const struct pgo_cu *unit) {
    return unit->has_id && unit->split_name;
}

static struct pgo_error *load_split_unit(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct pgo_dwarf *dwarf = context;
    struct compilation *compilation = &dwarf->compilations.at[index];
    return is_split(compilation->unit)
               ? pgo_split_unit_load(&dwarf->owner, compilation->unit, &compilation->split)
               : NULL;
}

static struct pgo_error *list_compilations(struct pgo_dwarf *dwarf, const struct pgo_parallel *parallel) {
    PGO_LOCAL_VECTOR(uint64_t, split_ids);
    PGO_FOREACH (unit, dwarf->units.units) {
        if (unit->is_partial || (unit->has_id && !unit->has_code))
            continue;
        PGO_PUSH(dwarf->compilations, (struct compilation){.unit = unit});
        if (is_split(unit))
            PGO_PUSH(split_ids, unit->id);
    }
    if (split_ids.len == 0)
        return NULL;
    PGO_TRY(pgo_split_find_package(&dwarf->owner, split_ids.at, split_ids.len, parallel));
    return pgo_parallel_for(parallel, "reading split debug information", dwarf->compilations.len,
                            load_split_unit, dwarf);
}

static struct pgo_error *read_files(struct pgo_dwarf *dwarf, const struct pgo_parallel *parallel) {
    PGO_TRY(pgo_search_supplement(dwarf->owner.finder, dwarf->owner.debug_file, &dwarf->supplement));
    if (dwarf->supplement.elf.handle) {
        PGO_TRY(read_file(&dwarf->supplement.elf, parallel, &dwarf->supplement_sections,
                          &dwarf->supplement_units));
        dwarf->units.supplement = &dwarf->supplement_units;
    }
    PGO_TRY(read_file(dwarf->owner.debug_file, parallel, &dwarf->sections, &dwarf->units));
    return list_compilations(dwarf, parallel);
}

struct pgo_error *pgo_dwarf_create(const struct pgo_elf *binary, const struct pgo_elf *debug_file,
                                   struct pgo_finder *finder, const struct pgo_parallel *parallel,
                                   struct pgo_dwarf **ret) {
    PGO_OWNED(pgo_dwarf) *dwarf = g_new0(struct pgo_dwarf, 1);
    dwarf->owner = (struct pgo_split_owner){binary, debug_file, .finder = finder};
    g_mutex_init(&dwarf->lock);
    dwarf->files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pgo_source_files_destroy);
    if (pgo_elf_has_dwarf(debug_file))
        PGO_TRY(read_files(dwarf, parallel));
    *ret = g_steal_pointer(&dwarf);
    return NULL;
}

void pgo_dwarf_destroy(struct pgo_dwarf *dwarf) {
    if (!dwarf)
        return;
    PGO_FOREACH (compilation, dwarf->compilations)
        pgo_split_unit_destroy(compilation->split);
    PGO_FREE(dwarf->compilations);
    pgo_split_owner_deinit(&dwarf->owner);
    g_hash_table_unref(dwarf->files);
    g_mutex_clear(&dwarf->lock);
    pgo_cu_list_deinit(&dwarf->units);
    pgo_cu_list_deinit(&dwarf->supplement_units);
    pgo_debug_sections_deinit(&dwarf->sections);
    pgo_debug_sections_deinit(&dwarf->supplement_sections);
    pgo_finding_deinit(&dwarf->supplement);
    g_free(dwarf);
}

uint32_t pgo_dwarf_unit_count(const struct pgo_dwarf *dwarf) {
    return dwarf->compilations.len;
}

const struct pgo_cu *pgo_dwarf_unit(const struct pgo_dwarf *dwarf, uint32_t index) {
    const struct compilation *compilation = &dwarf->compilations.at[index];
    return compilation->split ? compilation->split->unit : compilation->unit;
}

const struct pgo_name *pgo_dwarf_source_file(struct pgo_dwarf *dwarf, struct pgo_names *names,
                                             const struct pgo_cu *unit, uint64_t index) {
    const struct pgo_cursor table = pgo_line_table_of(unit);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&dwarf->lock);
    struct pgo_source_files *files = g_hash_table_lookup(dwarf->files, table.at);
    if (!files)
        g_hash_table_insert(dwarf->files, (void *)table.at, files = pgo_source_files_create(unit));
    return pgo_source_files_path(files, index, names);
}
