/* The instructions, blocks and edges of one function, exactly as BOLT has them when it attaches a profile.
 * Offsets count from the function's start. Threads may share a body. */
#pragma once

#include "cfg/cfg.h"

/* What an instruction is to the graph. */
enum pgo_role {
    PGO_ROLE_PLAIN,
    PGO_ROLE_NOP,
    PGO_ROLE_CALL,
    PGO_ROLE_TAIL_CALL,             /* a jump, direct or not, that leaves the function */
    PGO_ROLE_CONDITIONAL_TAIL_CALL, /* it ends its block, whose only successor is the next block */
    PGO_ROLE_CONDITIONAL,
    PGO_ROLE_JUMP,
    PGO_ROLE_TABLE_JUMP,
    PGO_ROLE_UNKNOWN_JUMP, /* an indirect jump that may stay in the function */
    PGO_ROLE_RETURN,
    PGO_ROLE_STOP, /* ud2 or hlt */
};

struct pgo_machine_instruction {
    uint32_t offset;
    int32_t displacement; /* if `is_direct`: from its end to what it calls or jumps to */
    uint16_t opcode;      /* tells apart what LLVM's opcodes do: the operation and the kinds of operand */
    uint8_t size;
    uint8_t role; /* an enum pgo_role */
    bool is_direct;
};

struct pgo_machine_block {
    uint32_t offset;
    uint32_t first, end; /* its instructions; a call does not end a block */
    bool is_entry;       /* the first block, or one that other functions can reach */
    bool is_landing_pad; /* no edge stands for an exception */
};

struct pgo_machine_body {
    /* NULL if the function has a graph. Otherwise why BOLT has none, or will not use it; there are then no
     * blocks. */
    const char *obstacle;
    /* NULL unless BOLT's graph or hash might differ from this one; then why. */
    const char *doubt;
    PGO_VECTOR(struct pgo_machine_instruction) instructions; /* by offset */
    PGO_VECTOR(struct pgo_machine_block) blocks;             /* by offset; the index is YAML's `bid` */
    /* No edge repeats. A conditional jump's target comes before its fall-through. An edge's number is its
     * index in `cfg.successors.neighbours`. */
    struct pgo_cfg cfg;
    uint64_t hash; /* YAML's `hash` */
};

#define PGO_NO_EDGE UINT32_MAX

/* The block that holds `offset`, or PGO_NO_BLOCK. */
uint32_t pgo_machine_block_at(const struct pgo_machine_body *body, uint32_t offset);

/* The instruction that starts at `offset`, or NULL. */
const struct pgo_machine_instruction *pgo_machine_instruction_at(const struct pgo_machine_body *body,
                                                                 uint32_t offset);

/* The number of the edge between two blocks, or PGO_NO_EDGE. */
uint32_t pgo_machine_edge(const struct pgo_machine_body *body, uint32_t from, uint32_t to);

/* The offset that an fdata record for that edge starts from. It leads to the offset of block `to`. */
uint32_t pgo_machine_edge_source(const struct pgo_machine_body *body, uint32_t from, uint32_t to);

/* Where a direct call or jump leads, as an offset that may lie outside the function. */
static inline int64_t pgo_machine_target(const struct pgo_machine_instruction *instruction) {
    return (int64_t)instruction->offset + instruction->size + instruction->displacement;
}
