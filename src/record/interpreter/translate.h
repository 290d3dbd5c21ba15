/* Turns instructions into operations. */
#pragma once

#include "record/interpreter/stubs.h"

/* The most that one instruction becomes. */
enum { PGO_MAX_OPS = 2 };

struct pgo_translated {
    uint8_t op_count;
    uint8_t length;
    bool is_last; /* the next instruction may never run */
};

/* Translates the instruction at the start of `size` bytes. `key` is that of its operations. Bytes that are no
 * instruction become an operation that ends the burst. */
struct pgo_translated pgo_translate_instruction(struct pgo_native_stubs *stubs, const uint8_t *bytes,
                                                size_t size, uint32_t key,
                                                struct pgo_op ops[static PGO_MAX_OPS]);

/* An operation that is no instruction, and only halts with `step`. */
struct pgo_op pgo_halting_op(enum pgo_op_step step, uint32_t key);
