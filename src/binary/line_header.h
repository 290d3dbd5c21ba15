/* The header of a unit's line table (DWARF 5, section 6.2.4; versions 2 to 5). */
#pragma once

#include "base/cursor.h"
#include "base/names.h"
#include "base/vector.h"

struct pgo_line_header {
    uint16_t version;
    uint8_t offset_size, instruction_size, line_range, opcode_base;
    bool default_is_statement;
    int8_t line_base;
    const uint8_t *operand_counts; /* of standard opcodes, from 1 up */
    struct pgo_cursor files, program;
};

/* `in` stands at the table. */
struct pgo_error *pgo_line_header_read(struct pgo_cursor in, struct pgo_line_header *ret);

/* What the paths in a header refer to. */
struct pgo_path_sources {
    struct pgo_cursor strings, line_strings; /* .debug_str and .debug_line_str */
    const char *build_folder;                /* the unit's DW_AT_comp_dir, or "" */
};

typedef PGO_VECTOR(const struct pgo_name *) pgo_paths;

/* Appends the files by their numbers, up to any damage. Before DWARF 5, file 0 is NULL.
 * libdw gives them only with the whole table, and in 0.188 not at all if that holds a probe's discriminator.
 */
void pgo_line_header_list_files(const struct pgo_line_header *header, const struct pgo_path_sources *sources,
                                struct pgo_names *names, pgo_paths *files);
