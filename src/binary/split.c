#include "binary/split.h"

#include <dwarf.h>

enum { RANGES_HEADER_SIZE = 12, RANGES_HEADER_SIZE_64 = 20 };

struct pgo_split_file {
    struct pgo_elf elf;
    struct pgo_debug_sections sections;
};

static const struct pgo_parallel one_thread = {.threads = 1};

/* The attribute by its name in DWARF 5, or else by GNU's. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned gnu_name, Dwarf_Attribute *attribute) {
    return dwarf_attr(die, name, attribute) ?: dwarf_attr(die, gnu_name, attribute);
}

/* Not dwarf_formudata(), which refuses an offset that lies at the very end of its section. */
static uint64_t offset_of(const Dwarf_Attribute *attribute, uint8_t size) {
    uint64_t offset = 0;
    if (attribute && attribute->form == DW_FORM_sec_offset)
        memcpy(&offset, attribute->valp, size);
    return GUINT64_FROM_LE(offset);
}

bool pgo_skeleton_read(Dwarf_Die *root, struct pgo_skeleton *ret) {
    *ret = (struct pgo_skeleton){0};
    if (dwarf_cu_info(root->cu, &ret->version, NULL, NULL, NULL, &ret->id, NULL, &ret->offset_size) != 0)
        return false;
    Dwarf_Attribute attribute;
    ret->name = dwarf_formstring(either(root, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute)) ?: "";
    ret->build_folder = dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute)) ?: "";
    dwarf_formaddr(dwarf_attr(root, DW_AT_low_pc, &attribute), &ret->base_address);
    ret->addresses_offset =
        offset_of(either(root, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute), ret->offset_size);
    ret->ranges_offset = offset_of(dwarf_attr(root, DW_AT_GNU_ranges_base, &attribute), ret->offset_size);
    return true;
}

bool pgo_split_find_root(Dwarf *handle, uint64_t id, Dwarf_Die *ret) {
    uint8_t type;
    uint64_t own_id;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(handle, unit, &unit, NULL, &type, ret, NULL) == 0;)
        if (type == DW_UT_split_compile &&
            dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &own_id, NULL, NULL) == 0 && own_id == id)
            return true;
    return false;
}

/* Files */

/* Takes the file of `finding` over. */
static struct pgo_error *load_file(struct pgo_finding *finding, const struct pgo_parallel *parallel,
                                   struct pgo_split_file **ret) {
    struct pgo_split_file *file = *ret = g_new0(struct pgo_split_file, 1);
    file->elf = finding->elf;
    finding->elf = (struct pgo_elf){0};
    return pgo_debug_sections_init(&file->sections, &file->elf, true, parallel);
}

void pgo_split_file_destroy(struct pgo_split_file *file) {
    if (!file)
        return;
    pgo_debug_sections_deinit(&file->sections);
    pgo_elf_deinit(&file->elf);
    g_free(file);
}

/* Packages (DWARF 5, section 7.3.5) */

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
    index.slot_count = in.failed ? 0 : index.slot_count;
    return index;
}

static uint64_t item_at(struct pgo_cursor table, uint64_t place, size_t size) {
    pgo_cursor_take_array(&table, place, size);
    return pgo_cursor_uint(&table, size);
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
                                    uint32_t row, struct pgo_split_unit *unit) {
    unit->sections[PGO_DEBUG_STR] = package->at[PGO_DEBUG_STR];
    for (uint32_t column = 0; column < index->column_count; column++) {
        enum pgo_debug_kind kind = kind_of_column(index, column);
        if (kind == PGO_DEBUG_KINDS)
            continue;
        uint64_t cell = (uint64_t)(row - 1) * index->column_count + column;
        unit->sections[kind] =
            pgo_cursor_window(package->at[kind], item_at(index->offsets, cell, sizeof(uint32_t)),
                              item_at(index->sizes, cell, sizeof(uint32_t)));
        PGO_TRY(pgo_cursor_check(&unit->sections[kind], "a unit's share"));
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
    const char *binary = owner->binary->file.path, *debug_file = owner->sections->elf->file.path;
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

static enum pgo_verdict judge_dwo(const struct pgo_elf *file, const void *id) {
    PGO_GUARD(pgo_debug_sections_deinit) struct pgo_debug_sections sections = {0};
    struct pgo_error *error = pgo_debug_sections_init(&sections, file, true, &one_thread);
    Dwarf *handle = error ? NULL : pgo_debug_handle_open(sections.at);
    pgo_error_destroy(error);
    if (!handle)
        return PGO_FILE_LACKS;
    bool fits = pgo_split_find_root(handle, *(const uint64_t *)id, &(Dwarf_Die){0});
    pgo_debug_handle_close(handle);
    return fits ? PGO_FILE_FITS : PGO_FILE_OF_OTHER_BUILD;
}

static struct pgo_error *load_dwo(const struct pgo_split_owner *owner, struct pgo_split_unit *unit) {
    const struct pgo_skeleton *skeleton = &unit->skeleton;
    g_autofree char *built = g_path_is_absolute(skeleton->name)
                                 ? g_strdup(skeleton->name)
                                 : g_build_filename(skeleton->build_folder, skeleton->name, NULL);
    g_autofree char *name = g_path_get_basename(skeleton->name);
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_strv_builder_add_many(places, built, skeleton->name, NULL);
    pgo_paths_add_beside(places, owner->binary->file.path, skeleton->name);
    pgo_paths_add_beside(places, owner->binary->file.path, name);
    g_auto(GStrv) paths = g_strv_builder_end(places);

    PGO_GUARD(pgo_finding_deinit) struct pgo_finding finding = {0};
    const struct pgo_query query = {
        .paths = (const char *const *)paths, .judge = judge_dwo, .context = &skeleton->id};
    if (!pgo_finder_find(owner->finder, &query, &finding)) {
        finding.objection = finding.objection ?: g_strdup(owner->objection);
        return pgo_error_advise(
            pgo_finding_error(&finding, owner->binary, built),
            "name the folder that holds the .dwo files, or their .dwp package, with --debug-dir");
    }
    PGO_TRY(load_file(&finding, &one_thread, &unit->file));
    memcpy(unit->sections, unit->file->sections.at, sizeof unit->sections);
    return NULL;
}

struct pgo_error *pgo_split_unit_load(const struct pgo_split_owner *owner, struct pgo_split_unit *unit) {
    const struct pgo_debug_sections *package = owner->package ? &owner->package->sections : NULL;
    const struct index index = package ? read_index(package->at[PGO_DEBUG_CU_INDEX]) : (struct index){0};
    uint32_t row = row_of(&index, unit->skeleton.id);
    PGO_TRY(row ? take_share(package, &index, row, unit) : load_dwo(owner, unit));

    /* Whatever the linker has to relocate stays in the binary. */
    unit->sections[PGO_DEBUG_ADDR] = owner->sections->at[PGO_DEBUG_ADDR];
    unit->sections[PGO_DEBUG_RANGES] = owner->sections->at[PGO_DEBUG_RANGES];
    pgo_cursor_take(&unit->sections[PGO_DEBUG_ADDR], unit->skeleton.addresses_offset);
    pgo_cursor_take(&unit->sections[PGO_DEBUG_RANGES], unit->skeleton.ranges_offset);
    return NULL;
}

/* Ranges (DWARF 5, section 2.17.3) */

static uint64_t indexed_address(const struct pgo_split_unit *unit, struct pgo_cursor *in) {
    uint64_t index = pgo_cursor_uleb(in);
    if (index >= pgo_cursor_remaining(&unit->sections[PGO_DEBUG_ADDR]) / sizeof(uint64_t))
        pgo_cursor_fail(in);
    return item_at(unit->sections[PGO_DEBUG_ADDR], index, sizeof(uint64_t));
}

static struct pgo_error *visit_pairs(struct pgo_cursor in, uint64_t base, pgo_range_visitor *visit,
                                     void *context) {
    for (;;) {
        uint64_t start = pgo_cursor_u64(&in), end = pgo_cursor_u64(&in);
        if (in.failed || (start == 0 && end == 0))
            return pgo_cursor_check(&in, "a list of ranges");
        if (start == UINT64_MAX)
            base = end;
        else
            visit(context, base + start, base + end);
    }
}

static struct pgo_error *visit_entries(const struct pgo_split_unit *unit, struct pgo_cursor in,
                                       pgo_range_visitor *visit, void *context) {
    uint64_t base = unit->skeleton.base_address;
    for (uint8_t kind; (kind = pgo_cursor_u8(&in)) != DW_RLE_end_of_list;) {
        uint64_t start = 0, end = 0;
        if (kind == DW_RLE_base_addressx) {
            base = indexed_address(unit, &in);
        } else if (kind == DW_RLE_offset_pair) {
            start = base + pgo_cursor_uleb(&in);
            end = base + pgo_cursor_uleb(&in);
        } else if (kind == DW_RLE_startx_length || kind == DW_RLE_startx_endx) {
            start = indexed_address(unit, &in);
            end = kind == DW_RLE_startx_endx ? indexed_address(unit, &in) : start + pgo_cursor_uleb(&in);
        } else {
            pgo_cursor_fail(&in); /* the other kinds need relocations, which a .dwo file does not have */
        }
        if (start != end && !in.failed)
            visit(context, start, end);
    }
    return pgo_cursor_check(&in, "a list of ranges");
}

struct pgo_error *pgo_split_unit_ranges(const struct pgo_split_unit *unit, Dwarf_Attribute *ranges,
                                        pgo_range_visitor *visit, void *context) {
    const struct pgo_skeleton *skeleton = &unit->skeleton;
    struct pgo_cursor in = unit->sections[skeleton->version < 5 ? PGO_DEBUG_RANGES : PGO_DEBUG_RNGLISTS];
    if (pgo_cursor_remaining(&in) == 0)
        return pgo_error_advise(pgo_error_create("%s: its lists of ranges are missing", skeleton->name),
                                PGO_DAMAGED_BINARY_REMEDY);
    uint64_t offset = offset_of(ranges, skeleton->offset_size);
    Dwarf_Word index;
    if (ranges->form == DW_FORM_rnglistx && dwarf_formudata(ranges, &index) == 0) {
        pgo_cursor_take(&in, skeleton->offset_size == sizeof(uint32_t) ? RANGES_HEADER_SIZE
                                                                       : RANGES_HEADER_SIZE_64);
        offset = item_at(in, index, skeleton->offset_size);
    }
    pgo_cursor_take(&in, offset);
    return skeleton->version < 5 ? visit_pairs(in, skeleton->base_address, visit, context)
                                 : visit_entries(unit, in, visit, context);
}
