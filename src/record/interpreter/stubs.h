/* Native stubs: the processor itself computes the thousands of vector, floating-point and rarer integer
 * instructions, so that their results are exact.
 *
 * A stub loads the registers of one instruction from the machine, runs it with its memory operand moved to
 * the machine's `operand`, and stores the results. Only an instruction that cannot trap, branch or reach any
 * other state gets one. */
#pragma once

#include "record/interpreter/executable.h"
#include "record/interpreter/instruction.h"

/* An x87 environment has the control, status and tag words, and then pointers to the last instruction and its
 * operand. In a stub those are not the thread's, so they are stored as unknown, and never loaded. */
enum { PGO_X87_WORDS_SIZE = 12, PGO_X87_ENVIRONMENT_SIZE = 28 };

struct pgo_native_stub {
    void (*run)(uint8_t *operand); /* the machine's, from which it finds the rest */
    uint16_t tested_flags;
    uint16_t settled_flags; /* those that it always writes */
    uint16_t undefined_flags;
    uint8_t memory_size; /* 0 for no memory operand */
    bool stores, uses_vectors, uses_x87;
    uint8_t cleared_vector; /* which is zero from the byte `cleared_from` on, unless that is 0 */
    uint8_t cleared_from;
};

struct pgo_native_stubs {
    GHashTable *by_encoding;
    struct pgo_executable *memory;
};

void pgo_native_stubs_init(struct pgo_native_stubs *stubs, struct pgo_executable *memory);
void pgo_native_stubs_deinit(struct pgo_native_stubs *stubs);

/* Finds or makes the stub for an instruction, or returns NULL if it cannot have one. */
const struct pgo_native_stub *pgo_native_stubs_get(struct pgo_native_stubs *stubs,
                                                   const struct pgo_full_instruction *instruction);
