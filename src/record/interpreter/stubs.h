/* Native stubs: the processor itself computes the thousands of vector, floating-point and rarer integer
 * instructions, so that their results are exact.
 *
 * A stub loads the registers of one instruction from the machine, runs it with its memory operand moved to
 * the machine's `operand`, and stores the results. Only an instruction that cannot trap, branch or reach any
 * other state gets one. Stubs are never writable and executable at once. */
#pragma once

#include "record/interpreter/instruction.h"

struct pgo_stub {
    void (*run)(struct pgo_machine *machine);
    uint16_t tested_flags;
    uint16_t settled_flags; /* those that it always writes */
    uint16_t undefined_flags;
    uint8_t memory_size; /* 0 for no memory operand */
    bool stores, uses_vectors, uses_x87;
    uint8_t cleared_vector; /* which is zero from the byte `cleared_from` on, unless that is 0 */
    uint8_t cleared_from;
};

struct pgo_stubs {
    GHashTable *by_encoding;
    uint8_t *code; /* NULL if the system allows no generated code */
    size_t code_size;
};

void pgo_stubs_init(struct pgo_stubs *stubs);
void pgo_stubs_deinit(struct pgo_stubs *stubs);

/* Finds or makes the stub for an instruction, or returns NULL if it cannot have one. */
const struct pgo_stub *pgo_stubs_get(struct pgo_stubs *stubs, const struct pgo_instruction *instruction);

bool pgo_stubs_are_full(const struct pgo_stubs *stubs);
