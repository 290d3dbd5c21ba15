#include "binary/dwarf/line_program.h"

#include "binary/dwarf/line_header.h"

#include <dwarf.h>

struct machine {
    uint64_t address;
    uint32_t file, line, column, discriminator;
    bool in_sequence, is_statement, span_is_statement, only_statements;
    struct pgo_line_span span; /* of the last row, which the next one ends */
    pgo_line_visitor *visit;
    void *context;
};

static inline void add_row(struct machine *machine) {
    struct pgo_line_span *span = &machine->span;
    span->end = machine->address;
    if (!machine->in_sequence)
        span->sequence_start = machine->address;
    else if (machine->only_statements ? machine->span_is_statement : span->start < span->end)
        machine->visit(machine->context, span);
    span->start = machine->address;
    span->file = machine->file;
    span->line = machine->line;
    span->column = machine->column;
    span->discriminator = machine->discriminator;
    machine->span_is_statement = machine->is_statement;
    machine->discriminator = 0;
    machine->in_sequence = true;
}

static void start_sequence(struct machine *machine, const struct pgo_line_header *header) {
    *machine = (struct machine){.file = 1,
                                .line = 1,
                                .is_statement = header->default_is_statement,
                                .only_statements = machine->only_statements,
                                .visit = machine->visit,
                                .context = machine->context};
}

static void run_extended(struct machine *machine, const struct pgo_line_header *header,
                         struct pgo_cursor *in) {
    struct pgo_cursor operands = pgo_cursor_slice(in, pgo_cursor_uleb(in));
    switch (pgo_cursor_u8(&operands)) {
    case DW_LNE_end_sequence:
        add_row(machine);
        start_sequence(machine, header);
        break;
    case DW_LNE_set_address:
        machine->address = pgo_cursor_u64(&operands);
        break;
    case DW_LNE_set_discriminator:
        machine->discriminator = pgo_cursor_uleb(&operands);
        break;
    default:
        return;
    }
    if (operands.failed)
        pgo_cursor_fail(in);
}

static void run_standard(struct machine *machine, const struct pgo_line_header *header, uint8_t opcode,
                         struct pgo_cursor *in) {
    switch (opcode) {
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        machine->address += pgo_cursor_uleb(in) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        machine->line += (uint32_t)pgo_cursor_sleb(in);
        break;
    case DW_LNS_set_file:
        machine->file = pgo_cursor_uleb(in);
        break;
    case DW_LNS_set_column:
        machine->column = pgo_cursor_uleb(in);
        break;
    case DW_LNS_negate_stmt:
        machine->is_statement = !machine->is_statement;
        break;
    case DW_LNS_const_add_pc:
        machine->address += (UINT8_MAX - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        machine->address += pgo_cursor_u16(in);
        break;
    default:
        for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++)
            pgo_cursor_uleb(in);
    }
}

static struct pgo_error *run(struct pgo_cursor in, struct machine machine) {
    struct pgo_line_header header;
    PGO_TRY(pgo_line_header_read(in, &header));
    in = header.program;
    start_sequence(&machine, &header);
    while (pgo_cursor_remaining(&in)) {
        uint8_t opcode = pgo_cursor_u8(&in);
        if (opcode >= header.opcode_base) {
            unsigned special = opcode - header.opcode_base;
            machine.address += special / header.line_range * header.instruction_size;
            machine.line += header.line_base + special % header.line_range;
            add_row(&machine);
        } else if (opcode == 0) {
            run_extended(&machine, &header, &in);
        } else {
            run_standard(&machine, &header, opcode, &in);
        }
    }
    return pgo_cursor_check(&in, "a line table");
}

struct pgo_error *pgo_line_program_run(struct pgo_cursor in, pgo_line_visitor *visit, void *context) {
    return run(in, (struct machine){.visit = visit, .context = context});
}

struct pgo_error *pgo_line_program_list_statements(struct pgo_cursor in, pgo_line_visitor *visit,
                                                   void *context) {
    return run(in, (struct machine){.only_statements = true, .visit = visit, .context = context});
}
