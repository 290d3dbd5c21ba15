/* The header of a unit's line table (DWARF 5, section 6.2.4; versions 2 to 5). */
#pragma once

#include "binary/dwarf/unit.h"

struct pgo_line_header {
    struct pgo_dialect dialect;
    uint8_t instruction_size, line_range, opcode_base;
    bool default_is_statement;
    int8_t line_base;
    const uint8_t *operand_counts; /* of standard opcodes, from 1 up */
    struct pgo_cursor files, program;
};

/* A cursor at the unit's line table, which for a split one is its skeleton's; empty if it has none. */
struct pgo_cursor pgo_line_table_of(const struct pgo_cu *unit);

/* `in` stands at the table. */
struct pgo_error *pgo_line_header_read(struct pgo_cursor in, struct pgo_line_header *ret);
