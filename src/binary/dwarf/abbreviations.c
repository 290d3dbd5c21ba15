#include "binary/dwarf/abbreviations.h"

#include <dwarf.h>

enum {
    AT_GNU_DISCRIMINATOR = 0x2136, /* newer than the dwarf.h of elfutils 0.188 */
    MAX_ATTRIBUTES = 1 << 10,
};

static enum pgo_field field_of(uint64_t attribute) {
    switch (attribute) {
        /* clang-format off */
    case DW_AT_name: return PGO_FIELD_NAME;
    case DW_AT_linkage_name: case DW_AT_MIPS_linkage_name: return PGO_FIELD_LINKAGE_NAME;
    case DW_AT_abstract_origin: return PGO_FIELD_ABSTRACT_ORIGIN;
    case DW_AT_specification: return PGO_FIELD_SPECIFICATION;
    case DW_AT_decl_file: return PGO_FIELD_DECL_FILE;
    case DW_AT_decl_line: return PGO_FIELD_DECL_LINE;
    case DW_AT_low_pc: return PGO_FIELD_LOW_PC;
    case DW_AT_high_pc: return PGO_FIELD_HIGH_PC;
    case DW_AT_entry_pc: return PGO_FIELD_ENTRY_PC;
    case DW_AT_ranges: return PGO_FIELD_RANGES;
    case DW_AT_call_file: return PGO_FIELD_CALL_FILE;
    case DW_AT_call_line: return PGO_FIELD_CALL_LINE;
    case DW_AT_call_column: return PGO_FIELD_CALL_COLUMN;
    case AT_GNU_DISCRIMINATOR: return PGO_FIELD_DISCRIMINATOR;
    case DW_AT_stmt_list: return PGO_FIELD_STMT_LIST;
    case DW_AT_comp_dir: return PGO_FIELD_COMP_DIR;
    case DW_AT_producer: return PGO_FIELD_PRODUCER;
    case DW_AT_dwo_name: case DW_AT_GNU_dwo_name: return PGO_FIELD_DWO_NAME;
    case DW_AT_GNU_dwo_id: return PGO_FIELD_DWO_ID;
    case DW_AT_addr_base: case DW_AT_GNU_addr_base: return PGO_FIELD_ADDR_BASE;
    case DW_AT_str_offsets_base: return PGO_FIELD_STR_OFFSETS_BASE;
    case DW_AT_rnglists_base: return PGO_FIELD_RNGLISTS_BASE;
    case DW_AT_GNU_ranges_base: return PGO_FIELD_RANGES_BASE;
    default: return PGO_FIELDS;
        /* clang-format on */
    }
}

static enum pgo_die_kind kind_of(uint64_t tag) {
    if (tag == DW_TAG_compile_unit || tag == DW_TAG_skeleton_unit)
        return PGO_DIE_COMPILE_UNIT;
    if (tag == DW_TAG_subprogram)
        return PGO_DIE_DECLARATION;
    return tag == DW_TAG_inlined_subroutine ? PGO_DIE_INLINED_CALL : 0;
}

typedef PGO_VECTOR(struct pgo_step) steps;

static void lengthen_stride(struct pgo_stride *stride, enum pgo_width width) {
    if (width <= PGO_WIDTH_16) {
        stride->size += width;
    } else if (!stride->number_mask &&
               (width == PGO_WIDTH_ULEB || width == PGO_WIDTH_SLEB || width == PGO_WIDTH_BLOCK)) {
        stride->number_at = stride->size++;
        stride->number_mask = UINT32_MAX;
        stride->block_mask = width == PGO_WIDTH_BLOCK ? UINT8_MAX : 0;
    } else {
        stride->is_valid = false;
    }
}

/* Returns false after the last. Only the kinds of entry that pgokit looks for have fields. */
static bool read_attribute(struct pgo_cursor *in, struct pgo_dialect dialect, bool has_fields,
                           struct pgo_abbreviation *abbreviation, steps *list) {
    const uint64_t name = pgo_cursor_uleb(in), form = pgo_cursor_uleb(in);
    if (name == 0 && form == 0)
        return false;
    const struct pgo_step step = {abbreviation->last_gap,
                                  form == DW_FORM_implicit_const ? pgo_cursor_sleb(in) : 0,
                                  pgo_form_of(form, dialect), has_fields ? field_of(name) : PGO_FIELDS};
    lengthen_stride(&abbreviation->stride, step.form.width);
    if (step.field == PGO_FIELDS && step.form.width <= PGO_WIDTH_16) {
        abbreviation->last_gap += step.form.width;
    } else {
        abbreviation->fields |= 1U << step.field;
        abbreviation->last_gap = 0;
        PGO_PUSH(*list, step);
    }
    return true;
}

static struct pgo_abbreviation read_abbreviation(struct pgo_cursor *in, struct pgo_dialect dialect,
                                                 struct pgo_arena *arena, steps *scratch) {
    const uint64_t tag = pgo_cursor_uleb(in);
    struct pgo_abbreviation abbreviation = {
        .kind = kind_of(tag), .depth_change = pgo_cursor_u8(in) != DW_CHILDREN_no, .stride.is_valid = true};
    scratch->len = 0;
    const bool has_fields = abbreviation.kind || tag == DW_TAG_partial_unit;
    for (int count = 0; read_attribute(in, dialect, has_fields, &abbreviation, scratch);)
        if (++count > MAX_ATTRIBUTES)
            pgo_cursor_fail(in);
    if (tag == DW_TAG_subprogram && abbreviation.fields & (1U << PGO_FIELD_LOW_PC | 1U << PGO_FIELD_RANGES))
        abbreviation.kind = PGO_DIE_DEFINITION;
    abbreviation.step_count = scratch->len;
    abbreviation.steps = pgo_arena_copy(arena, scratch->at, scratch->len * sizeof *scratch->at);
    return abbreviation;
}

static int by_code(const void *left, const void *right) {
    const struct pgo_abbreviation *a = left, *b = right;
    return PGO_COMPARE(a->code, b->code);
}

struct pgo_error *pgo_abbreviations_read(struct pgo_cursor *in, struct pgo_dialect dialect,
                                         struct pgo_arena *arena, pgo_abbreviations *ret) {
    PGO_LOCAL(pgo_abbreviations, table);
    PGO_LOCAL(steps, scratch);
    PGO_PUSH(table, (struct pgo_abbreviation){.depth_change = -1, .stride.is_valid = true});
    bool is_sorted = true;
    /* The last table of a section may lack its final 0. */
    for (uint64_t code; pgo_cursor_remaining(in) && (code = pgo_cursor_uleb(in));) {
        if (code > UINT32_MAX)
            pgo_cursor_fail(in);
        PGO_PUSH(table, read_abbreviation(in, dialect, arena, &scratch));
        table.at[table.len - 1].code = code;
        is_sorted &= code == table.len - 1;
    }
    if (!is_sorted)
        PGO_SORT(table, by_code);
    *ret = (pgo_abbreviations){pgo_arena_copy(arena, table.at, table.len * sizeof *table.at), table.len,
                               table.len};
    return pgo_cursor_check(in, "a table of abbreviations");
}
