#include "binary/dwarf/split.h"

#include <dwarf.h>

struct pgo_split_file {
    struct pgo_elf elf;
    struct pgo_debug_sections sections;
};

static const struct pgo_parallel one_thread = {.threads = 1};

/* Files */

/* Takes the file of `finding` over. */
static struct pgo_error *load_file(struct pgo_finding *finding, const struct pgo_parallel *parallel,
                                   struct pgo_split_file **ret) {
    struct pgo_split_file *file = *ret = g_new0(struct pgo_split_file, 1);
    file->elf = finding->elf;
    finding->elf = (struct pgo_elf){0};
    return pgo_debug_sections_init(&file->sections, &file->elf, true, parallel);
}

static void destroy_file(struct pgo_split_file *file) {
    if (!file)
        return;
    pgo_debug_sections_deinit(&file->sections);
    pgo_elf_deinit(&file->elf);
    g_free(file);
}

void pgo_split_owner_deinit(struct pgo_split_owner *owner) {
    destroy_file(owner->package);
    g_free(owner->objection);
}

/* Packages (DWARF 5, section 7.3.5) */

enum { MAX_COLUMNS = 64 /* the standard has 7 kinds */ };

struct index {
    uint16_t version;
    uint32_t column_count, slot_count;
    struct pgo_cursor ids, rows, columns, offsets, sizes;
};

/* A damaged one is empty. */
static struct index read_index(struct pgo_cursor in) {
    struct index index = {.version = pgo_cursor_u32(&in)};
    index.column_count = pgo_cursor_u32(&in);
    uint64_t cell_count = (uint64_t)pgo_cursor_u32(&in) * index.column_count;
    index.slot_count = pgo_cursor_u32(&in);
    index.ids = pgo_cursor_slice(&in, index.slot_count * sizeof(uint64_t));
    index.rows = pgo_cursor_slice(&in, index.slot_count * sizeof(uint32_t));
    index.columns = pgo_cursor_slice(&in, index.column_count * sizeof(uint32_t));
    index.offsets = pgo_cursor_slice(&in, cell_count * sizeof(uint32_t));
    index.sizes = pgo_cursor_slice(&in, cell_count * sizeof(uint32_t));
    index.slot_count = in.failed || index.column_count > MAX_COLUMNS ? 0 : index.slot_count;
    return index;
}

static uint64_t item_at(struct pgo_cursor table, uint64_t place, size_t size) {
    uint64_t item;
    pgo_table_item(table, place, size, &item);
    return item;
}

/* Rows count from 1; 0 if the unit is not there. */
static uint32_t row_of(const struct index *index, uint64_t id) {
    uint32_t mask = index->slot_count - 1, slot = id & mask, step = (id >> 32 & mask) | 1;
    for (uint32_t tried = 0; tried < index->slot_count; tried++, slot = (slot + step) & mask) {
        uint32_t row = item_at(index->rows, slot, sizeof row);
        if (!row || item_at(index->ids, slot, sizeof id) == id)
            return row;
    }
    return 0;
}

/* PGO_DEBUG_KINDS for a section that is not read. */
static enum pgo_debug_kind kind_of_column(const struct index *index, uint32_t column) {
    switch (item_at(index->columns, column, sizeof(uint32_t))) {
    case DW_SECT_INFO:
        return PGO_DEBUG_INFO;
    case DW_SECT_ABBREV:
        return PGO_DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return PGO_DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return index->version >= 5 ? PGO_DEBUG_RNGLISTS : PGO_DEBUG_KINDS;
    default:
        return PGO_DEBUG_KINDS;
    }
}

static struct pgo_error *take_share(const struct pgo_debug_sections *package, const struct index *index,
                                    uint32_t row, struct pgo_cu_list *share) {
    for (int kind = 0; kind < PGO_DEBUG_KINDS; kind++)
        share->sections[kind] = pgo_cursor_window(package->at[kind], 0, 0);
    share->sections[PGO_DEBUG_STR] = package->at[PGO_DEBUG_STR];
    for (uint32_t column = 0; column < index->column_count; column++) {
        enum pgo_debug_kind kind = kind_of_column(index, column);
        if (kind == PGO_DEBUG_KINDS)
            continue;
        uint64_t cell = (uint64_t)(row - 1) * index->column_count + column;
        share->sections[kind] =
            pgo_cursor_window(package->at[kind], item_at(index->offsets, cell, sizeof(uint32_t)),
                              item_at(index->sizes, cell, sizeof(uint32_t)));
        PGO_TRY(pgo_cursor_check(&share->sections[kind], "a unit's share"));
    }
    return NULL;
}

struct wanted_package {
    const uint64_t *ids;
    size_t count, needed;
};

static enum pgo_verdict judge_package(const struct pgo_elf *file, const void *context) {
    const struct wanted_package *wanted = context;
    PGO_GUARD(pgo_debug_sections_deinit) struct pgo_debug_sections sections = {0};
    struct pgo_error *error = pgo_debug_sections_init(&sections, file, true, &one_thread);
    if (error) {
        pgo_error_destroy(error);
        return PGO_FILE_LACKS;
    }
    const struct index index = read_index(sections.at[PGO_DEBUG_CU_INDEX]);
    size_t held = 0;
    for (size_t i = 0; i < wanted->count; i++)
        held += row_of(&index, wanted->ids[i]) != 0;
    return held >= wanted->needed ? PGO_FILE_FITS : PGO_FILE_OF_OTHER_BUILD;
}

struct pgo_error *pgo_split_find_package(struct pgo_split_owner *owner, const uint64_t *ids, size_t count,
                                         const struct pgo_parallel *parallel) {
    const char *binary = owner->binary->file.path, *debug_file = owner->debug_file->file.path;
    g_autofree char *real = realpath(binary, NULL);
    g_autofree char *named = g_strconcat(binary, ".dwp", NULL),
                    *beside = g_strconcat(real ?: binary, ".dwp", NULL);
    g_autofree char *folder = g_path_get_dirname(beside), *debug_folder = g_path_get_dirname(debug_file);
    struct wanted_package wanted = {ids, count, .needed = count};
    const struct pgo_query query = {.paths = (const char *const[]){named, beside, NULL},
                                    .near = (const char *const[]){folder, debug_folder, NULL},
                                    .extension = ".dwp",
                                    .judge = judge_package,
                                    .context = &wanted};
    PGO_GUARD(pgo_finding_deinit) struct pgo_finding finding = {0};
    bool found = pgo_finder_find(owner->finder, &query, &finding);
    wanted.needed = 1;
    found = found || pgo_finder_find(owner->finder, &query, &finding);
    owner->objection = g_steal_pointer(&finding.objection);
    return found ? load_file(&finding, parallel, &owner->package) : NULL;
}

/* Units */

/* NULL if the list does not have it. */
static const struct pgo_cu *unit_with_id(const struct pgo_cu_list *list, uint64_t id) {
    PGO_FOREACH (unit, list->units)
        if (unit->has_id && unit->id == id)
            return unit;
    return NULL;
}

static enum pgo_verdict judge_dwo(const struct pgo_elf *file, const void *context) {
    const struct pgo_cu *skeleton = context;
    PGO_GUARD(pgo_debug_sections_deinit) struct pgo_debug_sections sections = {0};
    PGO_GUARD(pgo_cu_list_deinit) struct pgo_cu_list list = {0};
    struct pgo_error *error = pgo_debug_sections_init(&sections, file, true, &one_thread);
    memcpy(list.sections, sections.at, sizeof list.sections);
    pgo_error_destroy(error ?: pgo_cu_list_read(&list, skeleton));
    if (list.units.len == 0)
        return PGO_FILE_LACKS;
    return unit_with_id(&list, skeleton->id) ? PGO_FILE_FITS : PGO_FILE_OF_OTHER_BUILD;
}

static struct pgo_error *load_dwo(const struct pgo_split_owner *owner, const struct pgo_cu *skeleton,
                                  struct pgo_split_unit *unit) {
    g_autofree char *built = g_path_is_absolute(skeleton->split_name)
                                 ? g_strdup(skeleton->split_name)
                                 : g_build_filename(skeleton->build_folder, skeleton->split_name, NULL);
    g_autofree char *name = g_path_get_basename(skeleton->split_name);
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_strv_builder_add_many(places, built, skeleton->split_name, NULL);
    pgo_paths_add_beside(places, owner->binary->file.path, skeleton->split_name);
    pgo_paths_add_beside(places, owner->binary->file.path, name);
    g_auto(GStrv) paths = g_strv_builder_end(places);

    PGO_GUARD(pgo_finding_deinit) struct pgo_finding finding = {0};
    const struct pgo_query query = {
        .paths = (const char *const *)paths, .judge = judge_dwo, .context = skeleton};
    if (!pgo_finder_find(owner->finder, &query, &finding)) {
        finding.objection = finding.objection ?: g_strdup(owner->objection);
        return pgo_error_advise(
            pgo_finding_error(&finding, owner->binary, built),
            "name the folder that holds the .dwo files, or their .dwp package, with --debug-dir");
    }
    PGO_TRY(load_file(&finding, &one_thread, &unit->file));
    memcpy(unit->list.sections, unit->file->sections.at, sizeof unit->list.sections);
    return NULL;
}

struct pgo_error *pgo_split_unit_load(const struct pgo_split_owner *owner, const struct pgo_cu *skeleton,
                                      struct pgo_split_unit **ret) {
    struct pgo_split_unit *split = *ret = g_new0(struct pgo_split_unit, 1);
    const struct pgo_debug_sections *package = owner->package ? &owner->package->sections : NULL;
    const struct index index = package ? read_index(package->at[PGO_DEBUG_CU_INDEX]) : (struct index){0};
    const uint32_t row = row_of(&index, skeleton->id);
    PGO_TRY(row ? take_share(package, &index, row, &split->list) : load_dwo(owner, skeleton, split));
    PGO_TRY(pgo_cu_list_read(&split->list, skeleton));
    split->unit = unit_with_id(&split->list, skeleton->id);
    if (split->unit)
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: the entries of %s are damaged in its .dwp package",
                                             owner->binary->file.path, skeleton->split_name),
                            "make the package again");
}

void pgo_split_unit_destroy(struct pgo_split_unit *unit) {
    if (!unit)
        return;
    pgo_cu_list_deinit(&unit->list);
    destroy_file(unit->file);
    g_free(unit);
}
