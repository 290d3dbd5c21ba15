/* The string instructions, with their repeat prefixes and the direction flag. */
#include "record/interpreter/arithmetic.h"
#include "record/interpreter/instruction.h"

/* By the opcode of the byte form. */
enum action { MOVE = 0xa4, COMPARE = 0xa6, STORE = 0xaa, LOAD = 0xac, SCAN = 0xae };
enum repetition { ONCE, REPEAT, WHILE_EQUAL, WHILE_UNEQUAL };

/* What the repeated ones of a burst may do, in bytes that move in bulk. It bounds the time of a stop. */
enum { MAX_WORK = 2 << 20, WORK_OF_ELEMENT = 16 };

static enum pgo_op_step account_for(struct pgo_machine *machine, uint64_t count, unsigned work) {
    if (count > (MAX_WORK - machine->string_work) / work)
        return PGO_END(TOO_LONG);
    machine->string_work += count * work;
    return PGO_STEP_NEXT;
}

static void advance(struct pgo_machine *machine, enum action action, uint64_t bytes) {
    if (machine->is_descending)
        bytes = -bytes;
    if (action != STORE && action != SCAN)
        machine->registers[PGO_RSI] += bytes;
    if (action != LOAD)
        machine->registers[PGO_RDI] += bytes;
}

static enum pgo_op_step do_element(struct pgo_machine *machine, enum action action, unsigned size) {
    uint64_t value = machine->registers[PGO_RAX], other;
    if (action != STORE && action != SCAN)
        PGO_TRY_STEP(pgo_load(machine, machine->registers[PGO_RSI], size, &value));
    if (action == LOAD) {
        pgo_set_register(machine, PGO_RAX, size, value);
    } else if (action == MOVE || action == STORE) {
        PGO_TRY_STEP(pgo_store(machine, machine->registers[PGO_RDI], size, value));
    } else {
        PGO_TRY_STEP(pgo_load(machine, machine->registers[PGO_RDI], size, &other));
        machine->flags = pgo_flags_of_comparison(size, value, other);
    }
    advance(machine, action, size);
    return PGO_STEP_NEXT;
}

/* Ascending fills, and copies that do not feed on their own output, go a buffer at a time. */
static enum pgo_op_step do_in_bulk(struct pgo_machine *machine, enum action action, unsigned size) {
    uint64_t *registers = machine->registers;
    PGO_TRY_STEP(account_for(machine, registers[PGO_RCX], size));
    uint8_t buffer[PGO_PAGE_SIZE];
    for (size_t i = 0; action == STORE && i < MIN(sizeof buffer, registers[PGO_RCX] * size); i++)
        buffer[i] = registers[PGO_RAX] >> 8 * (i & (size - 1));
    while (registers[PGO_RCX]) {
        size_t bytes = MIN(sizeof buffer, registers[PGO_RCX] * size);
        if (action == MOVE)
            PGO_TRY_STEP(pgo_view_read(&machine->view, registers[PGO_RSI], bytes, buffer));
        PGO_TRY_STEP(pgo_view_write(&machine->view, registers[PGO_RDI], bytes, buffer));
        advance(machine, action, bytes);
        registers[PGO_RCX] -= bytes / size;
    }
    return PGO_STEP_NEXT;
}

static enum pgo_op_step repeat(struct pgo_machine *machine, enum action action, unsigned size,
                               enum repetition repetition) {
    uint64_t *registers = machine->registers;
    if (repetition == ONCE)
        return do_element(machine, action, size);
    bool feeds_itself = registers[PGO_RDI] - registers[PGO_RSI] < registers[PGO_RCX] * size;
    if (!machine->is_descending && (action == STORE || (action == MOVE && !feeds_itself)))
        return do_in_bulk(machine, action, size);

    while (registers[PGO_RCX]) {
        PGO_TRY_STEP(account_for(machine, 1, WORK_OF_ELEMENT));
        PGO_TRY_STEP(do_element(machine, action, size));
        registers[PGO_RCX]--;
        if (repetition == (machine->flags.values & PGO_ZF ? WHILE_UNEQUAL : WHILE_EQUAL))
            break;
    }
    return PGO_STEP_NEXT;
}
PGO_HANDLER(run_string, repeat(machine, op->variant, op->size, op->immediate))

static enum pgo_op_step set_direction(struct pgo_machine *machine, bool is_descending) {
    machine->is_descending = is_descending;
    return PGO_STEP_NEXT;
}
PGO_HANDLER(ascend, set_direction(machine, false))
PGO_HANDLER(descend, set_direction(machine, true))

pgo_handler *pgo_translate_string(const struct pgo_full_instruction *instruction, struct pgo_op *op) {
    const ZydisDecodedInstruction *is = &instruction->is;
    if (is->mnemonic == ZYDIS_MNEMONIC_CLD || is->mnemonic == ZYDIS_MNEMONIC_STD)
        return is->mnemonic == ZYDIS_MNEMONIC_CLD ? ascend : descend;
    if (is->meta.category != ZYDIS_CATEGORY_STRINGOP || is->address_width != 64 ||
        (is->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS)))
        return NULL;

    op->variant = is->opcode & ~1;
    op->size = is->opcode & 1 ? is->operand_width / 8 : 1;
    bool compares = op->variant == COMPARE || op->variant == SCAN;
    if (!(is->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
        op->immediate = ONCE;
    else if (!compares)
        op->immediate = REPEAT;
    else
        op->immediate = is->attributes & ZYDIS_ATTRIB_HAS_REPNE ? WHILE_UNEQUAL : WHILE_EQUAL;
    return run_string;
}
