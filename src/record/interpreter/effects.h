/* What an instruction reads and writes, from Zydis's operand data. That is enough to get past one whose
 * inputs are unknown, or that is not modelled at all. */
#pragma once

#include "record/interpreter/instruction.h"

struct pgo_effects {
    /* A register that is written only in part, or only sometimes, counts as read too. */
    pgo_places reads, writes;
    uint16_t address_reads; /* the general registers among `reads` that form an address */
    uint16_t flags;         /* those that it may change */
    uint16_t store_size;    /* at its memory operand or, if it pushes, at the new top of the stack */
    int8_t stack_change;    /* by a push or a pop, whose `writes` then leave out the stack pointer */
    uint8_t obstacle;       /* an enum pgo_op_step: the end of the burst, if the above is not all; else 0 */
    bool is_branch, may_raise_exceptions;
    bool is_described; /* false in a zeroed one */
};

struct pgo_effects pgo_effects_of(const struct pgo_full_instruction *instruction);

/* Whether it is of a kind that does no more than compute its operands from each other. */
bool pgo_instruction_only_computes(const struct pgo_full_instruction *instruction);

bool pgo_instruction_uses_x87(const struct pgo_full_instruction *instruction);

/* Instead of running `op`, makes all of its results unknown. */
enum pgo_op_step pgo_forget_results(struct pgo_machine *machine, const struct pgo_op *op,
                                    const struct pgo_effects *effects);
