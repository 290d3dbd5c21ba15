#include "binary/dwarf/unit.h"

#include "binary/dwarf/die.h"

#include <dwarf.h>

/* Tables of abbreviations may overlap, or serve units of several dialects, but not without end. */
enum { MAX_READINGS_OF_ABBREVIATIONS = 8 };

struct reader {
    struct pgo_cu_list *list;
    const struct pgo_cu *skeleton;
    GHashTable *tables; /* from the offset and dialect of abbreviations to the index of a unit with them */
    size_t abbreviation_bytes;
};

static struct pgo_cursor section_from(const struct pgo_cu_list *list, enum pgo_debug_kind kind,
                                      uint64_t offset) {
    struct pgo_cursor in = list->sections[kind];
    pgo_cursor_take(&in, offset);
    return in;
}

/* Values */

static const char *string_at(const struct pgo_cu_list *list, enum pgo_debug_kind kind, uint64_t offset) {
    if (!list)
        return NULL;
    struct pgo_cursor in = section_from(list, kind, offset);
    const char *text = pgo_cursor_string(&in, NULL);
    return in.failed ? NULL : text;
}

const char *pgo_cu_string(const struct pgo_cu *unit, struct pgo_value value) {
    switch (value.meaning) {
    case PGO_MEANS_STRING:
        return value.string;
    case PGO_MEANS_STRING_INDEX:
        return pgo_table_item(unit->string_offsets, value.number, unit->dialect.offset_size, &value.number)
                   ? string_at(unit->list, PGO_DEBUG_STR, value.number)
                   : NULL;
    case PGO_MEANS_STRING_OFFSET:
        return string_at(unit->list, PGO_DEBUG_STR, value.number);
    case PGO_MEANS_LINE_STRING_OFFSET:
        return string_at(unit->list, PGO_DEBUG_LINE_STR, value.number);
    case PGO_MEANS_SUPPLEMENT_STRING_OFFSET:
        return string_at(unit->list->supplement, PGO_DEBUG_STR, value.number);
    default:
        return NULL;
    }
}

bool pgo_cu_address(const struct pgo_cu *unit, struct pgo_value value, uint64_t *ret) {
    if (value.meaning == PGO_MEANS_ADDRESS_INDEX)
        return pgo_table_item(unit->addresses, value.number, sizeof *ret, ret);
    *ret = value.meaning == PGO_MEANS_ADDRESS ? value.number : 0;
    return value.meaning == PGO_MEANS_ADDRESS;
}

/* Listing */

static struct pgo_error *find_abbreviations(struct reader *reader, struct pgo_cu *unit, uint64_t offset) {
    struct pgo_cu_list *list = reader->list;
    struct pgo_cursor in = section_from(list, PGO_DEBUG_ABBREV, offset);
    void *key = GSIZE_TO_POINTER(offset << 8 | unit->dialect.version << 4 | unit->dialect.offset_size),
         *other;
    if (g_hash_table_lookup_extended(reader->tables, key, NULL, &other)) {
        unit->abbreviations = list->units.at[GPOINTER_TO_UINT(other)].abbreviations;
        return NULL;
    }
    const uint8_t *start = in.at;
    PGO_TRY(pgo_abbreviations_read(&in, unit->dialect, &list->arena, &unit->abbreviations));
    g_hash_table_insert(reader->tables, key, GUINT_TO_POINTER(list->units.len));
    reader->abbreviation_bytes += in.at - start;
    if (reader->abbreviation_bytes / MAX_READINGS_OF_ABBREVIATIONS >
        pgo_cursor_remaining(&list->sections[PGO_DEBUG_ABBREV]))
        return pgo_cursor_error(&in, "too many tables of abbreviations overlap");
    return NULL;
}

/* A split unit names no bases: its tables follow the headers of their sections, and whatever the linker has
 * to relocate stays with the skeleton. */
static void find_tables(struct pgo_cu *unit, const struct pgo_die *root) {
    const size_t length_size = unit->dialect.offset_size == 8 ? 12 : 4;
    const size_t strings_header_size = unit->dialect.version < 5 ? 0 : length_size + 4;
    unit->string_offsets =
        section_from(unit->list, PGO_DEBUG_STR_OFFSETS,
                     pgo_die_number(root, PGO_FIELD_STR_OFFSETS_BASE) ?: strings_header_size);
    unit->range_offsets = section_from(unit->list, PGO_DEBUG_RNGLISTS,
                                       pgo_die_number(root, PGO_FIELD_RNGLISTS_BASE) ?: length_size + 8);
    unit->split_ranges_base = pgo_die_number(root, PGO_FIELD_RANGES_BASE);
    if (unit->skeleton) {
        unit->addresses = unit->skeleton->addresses;
        unit->base_address = unit->skeleton->base_address;
    } else {
        unit->addresses = section_from(unit->list, PGO_DEBUG_ADDR, pgo_die_number(root, PGO_FIELD_ADDR_BASE));
        pgo_cu_address(unit, pgo_die_value(root, PGO_FIELD_LOW_PC), &unit->base_address);
    }
}

static struct pgo_error *read_root(struct pgo_cu *unit) {
    struct pgo_die root;
    PGO_TRY(pgo_die_read(unit, pgo_cu_first_entry(unit), &root));
    find_tables(unit, &root);
    unit->is_partial = root.abbreviation->kind != PGO_DIE_COMPILE_UNIT;
    unit->has_code = pgo_die_has(&root, PGO_FIELD_LOW_PC) || pgo_die_has(&root, PGO_FIELD_RANGES);
    if (pgo_die_has(&root, PGO_FIELD_DWO_ID)) {
        unit->has_id = true;
        unit->id = pgo_die_number(&root, PGO_FIELD_DWO_ID);
    }
    unit->split_name = pgo_cu_string(unit, pgo_die_value(&root, PGO_FIELD_DWO_NAME));
    unit->build_folder = pgo_cu_string(unit, pgo_die_value(&root, PGO_FIELD_COMP_DIR)) ?: "";
    unit->producer = pgo_cu_string(unit, pgo_die_value(&root, PGO_FIELD_PRODUCER)) ?: "";
    unit->line_table =
        pgo_die_has(&root, PGO_FIELD_STMT_LIST) ? pgo_die_number(&root, PGO_FIELD_STMT_LIST) : UINT64_MAX;
    return NULL;
}

static struct pgo_error *read_unit(struct reader *reader, struct pgo_cursor *section) {
    struct pgo_cu_list *list = reader->list;
    struct pgo_cu unit = {list, reader->skeleton, .offset = section->at - list->sections[PGO_DEBUG_INFO].at};
    struct pgo_cursor in = pgo_dialect_read(section, &unit.dialect);
    const bool has_type = unit.dialect.version >= 5;
    const uint8_t type = has_type ? pgo_cursor_u8(&in) : DW_UT_compile;
    uint8_t address_size = has_type ? pgo_cursor_u8(&in) : 0;
    const uint64_t abbreviations = pgo_cursor_uint(&in, unit.dialect.offset_size);
    address_size = has_type ? address_size : pgo_cursor_u8(&in);
    unit.has_id = type == DW_UT_skeleton || type == DW_UT_split_compile;
    unit.id = unit.has_id ? pgo_cursor_u64(&in) : 0;
    PGO_TRY(pgo_cursor_check(&in, "the header of a unit"));
    /* A 64-bit program may hold code that starts a machine in another mode, or a unit with no entries. */
    if (!(type == DW_UT_compile || type == DW_UT_partial || unit.has_id) ||
        address_size != sizeof(uint64_t) || pgo_cursor_remaining(&in) == 0 || *in.at == 0)
        return NULL;
    unit.entries = in;
    PGO_TRY(find_abbreviations(reader, &unit, abbreviations));
    PGO_TRY(read_root(&unit));
    PGO_PUSH(list->units, unit);
    return NULL;
}

struct pgo_error *pgo_cu_list_read(struct pgo_cu_list *list, const struct pgo_cu *skeleton) {
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    struct reader reader = {list, skeleton, tables, 0};
    for (struct pgo_cursor in = list->sections[PGO_DEBUG_INFO]; pgo_cursor_remaining(&in);)
        PGO_TRY(read_unit(&reader, &in));
    return NULL;
}

void pgo_cu_list_deinit(struct pgo_cu_list *list) {
    PGO_FREE(list->units);
    pgo_arena_deinit(&list->arena);
}

const struct pgo_cu *pgo_cu_at(const struct pgo_cu_list *list, uint64_t offset) {
    const struct pgo_cu *unit = PGO_FIND_LAST(each, list->units, each->offset <= offset);
    return unit && offset < pgo_cu_offset_of(unit, unit->entries.end) ? unit : NULL;
}
