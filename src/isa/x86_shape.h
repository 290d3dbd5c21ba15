/* The head of an x86-64 instruction is its bytes up to its displacement and its immediate. A program has few
 * different heads, so the decoder is asked about each only once. */
#pragma once

#include "isa/x86_opcode.h"

#include <stdbool.h>
#include <stddef.h>

/* All that a head decides. */
struct pgo_x86_shape {
    pgo_x86_opcode opcode;
    uint8_t size; /* of the whole instruction; 0 if the bytes are none */
    uint8_t head_size;
    uint8_t displacement_size : 4, immediate_size : 4; /* they follow the head, in this order */
    uint8_t flow : 4, trait : 4;                       /* an enum pgo_flow, and an enum pgo_x86_trait */
    uint8_t condition;                                 /* the low four bits of the opcode's byte */
    bool is_signed : 1, is_relative : 1;               /* the immediate */
    bool is_rip_relative : 1, addresses_field : 1;     /* the displacement */
};

/* Of the instruction at the start of `size` bytes, of which there is at least one. Any thread may call it. */
struct pgo_x86_shape pgo_x86_shape_of(const uint8_t *bytes, size_t size);
