#include "binary/dwarf/line_header.h"

struct pgo_cursor pgo_line_table_of(const struct pgo_cu *unit) {
    unit = unit->skeleton ?: unit;
    struct pgo_cursor table = unit->list->sections[PGO_DEBUG_LINE];
    pgo_cursor_take(&table, MIN(unit->line_table, pgo_cursor_remaining(&table)));
    return table;
}

struct pgo_error *pgo_line_header_read(struct pgo_cursor in, struct pgo_line_header *ret) {
    in = pgo_dialect_read(&in, &ret->dialect);
    if (ret->dialect.version >= 5)
        pgo_cursor_u16(&in); /* the sizes of an address and of a segment */
    struct pgo_cursor fields = pgo_cursor_slice(&in, pgo_cursor_uint(&in, ret->dialect.offset_size));
    ret->instruction_size = pgo_cursor_u8(&fields);
    pgo_cursor_take(&fields, ret->dialect.version >= 4); /* operations per instruction */
    ret->default_is_statement = pgo_cursor_u8(&fields);
    ret->line_base = (int8_t)pgo_cursor_u8(&fields);
    ret->line_range = pgo_cursor_u8(&fields);
    ret->opcode_base = pgo_cursor_u8(&fields);
    ret->operand_counts = pgo_cursor_take(&fields, ret->opcode_base - 1);
    if (ret->line_range == 0)
        pgo_cursor_fail(&fields);
    ret->files = fields;
    ret->program = in;
    return pgo_cursor_check(&fields, "the header of a line table");
}
