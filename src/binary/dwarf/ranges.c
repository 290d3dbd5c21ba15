#include "binary/dwarf/ranges.h"

#include <dwarf.h>

static struct pgo_error *visit_pairs(const struct pgo_cu *unit, uint64_t offset, pgo_range_visitor *visit,
                                     void *context) {
    struct pgo_cursor in = (unit->skeleton ?: unit)->list->sections[PGO_DEBUG_RANGES];
    pgo_cursor_take(&in, offset + (unit->skeleton ? unit->skeleton->split_ranges_base : 0));
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = pgo_cursor_u64(&in), end = pgo_cursor_u64(&in);
        if (in.failed || (start == 0 && end == 0))
            return pgo_cursor_check(&in, "a list of ranges");
        if (start == UINT64_MAX)
            base = end;
        else
            visit(context, base + start, base + end);
    }
}

static uint64_t read_address(const struct pgo_cu *unit, struct pgo_cursor *in, bool is_index) {
    if (!is_index)
        return pgo_cursor_u64(in);
    uint64_t address;
    if (!pgo_table_item(unit->addresses, pgo_cursor_uleb(in), sizeof address, &address))
        pgo_cursor_fail(in);
    return address;
}

static struct pgo_error *visit_entries(const struct pgo_cu *unit, struct pgo_cursor in,
                                       pgo_range_visitor *visit, void *context) {
    uint64_t base = unit->base_address;
    for (uint8_t kind; (kind = pgo_cursor_u8(&in)) != DW_RLE_end_of_list;) {
        uint64_t start = 0, end = 0;
        switch (kind) {
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            base = read_address(unit, &in, kind == DW_RLE_base_addressx);
            continue;
        case DW_RLE_offset_pair:
            start = base + pgo_cursor_uleb(&in);
            end = base + pgo_cursor_uleb(&in);
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            start = read_address(unit, &in, kind == DW_RLE_startx_endx);
            end = read_address(unit, &in, kind == DW_RLE_startx_endx);
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start = read_address(unit, &in, kind == DW_RLE_startx_length);
            end = start + pgo_cursor_uleb(&in);
            break;
        default:
            pgo_cursor_fail(&in);
        }
        if (!in.failed)
            visit(context, start, end);
    }
    return pgo_cursor_check(&in, "a list of ranges");
}

static struct pgo_error *visit_list(const struct pgo_die *die, pgo_range_visitor *visit, void *context) {
    const struct pgo_cu *unit = die->unit;
    const struct pgo_value list = pgo_die_value(die, PGO_FIELD_RANGES);
    uint64_t offset = pgo_die_number(die, PGO_FIELD_RANGES);
    if (unit->dialect.version < 5)
        return visit_pairs(unit, offset, visit, context);
    struct pgo_cursor in = unit->list->sections[PGO_DEBUG_RNGLISTS];
    if (list.meaning == PGO_MEANS_RANGES_INDEX) {
        in = unit->range_offsets;
        if (!pgo_table_item(in, list.number, unit->dialect.offset_size, &offset))
            return pgo_die_damage(die, "the index of an entry's ranges");
    }
    pgo_cursor_take(&in, offset);
    return visit_entries(unit, in, visit, context);
}

struct pgo_error *pgo_die_ranges(const struct pgo_die *die, pgo_range_visitor *visit, void *context) {
    if (pgo_die_has(die, PGO_FIELD_RANGES))
        return visit_list(die, visit, context);
    if (!pgo_die_has(die, PGO_FIELD_LOW_PC) || !pgo_die_has(die, PGO_FIELD_HIGH_PC))
        return NULL;
    const struct pgo_value high = pgo_die_value(die, PGO_FIELD_HIGH_PC);
    uint64_t start, end = 0;
    if (!pgo_cu_address(die->unit, pgo_die_value(die, PGO_FIELD_LOW_PC), &start) ||
        (high.meaning != PGO_MEANS_NUMBER && !pgo_cu_address(die->unit, high, &end)))
        return pgo_die_damage(die, "an entry's address");
    visit(context, start, high.meaning == PGO_MEANS_NUMBER ? start + high.number : end);
    return NULL;
}
