/* Runs the line program of one unit (DWARF 5, section 6.2; versions 2 to 5).
 *
 * libdw builds and sorts a whole table before it answers, which takes ten times as long. It also mixes
 * the sequences, so that code the linker discarded to address 0 can lend its lines to live code. */
#pragma once

#include "base/cursor.h"

/* The code from `start` up to `end` comes from `line`. Only that of a statement can be empty. */
struct pgo_line_span {
    uint64_t start, end;
    uint32_t file, line, column, discriminator;
    uint64_t sequence_start; /* the same for all spans of one run of code */
};

typedef void pgo_line_visitor(void *context, const struct pgo_line_span *span);

/* `in` stands at the header of the unit's table. */
struct pgo_error *pgo_line_program_run(struct pgo_cursor in, pgo_line_visitor *visit, void *context);

/* The same, but visits just the rows that mark the start of a statement, even if no code follows them. */
struct pgo_error *pgo_line_program_list_statements(struct pgo_cursor in, pgo_line_visitor *visit,
                                                   void *context);
