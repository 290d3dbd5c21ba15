/* The instructions, blocks and edges of one function, exactly as BOLT has them when it attaches a profile.
 * Offsets count from the function's start. Threads may share a body. */
#pragma once

#include "binary/machine/unwind.h"
#include "cfg/cfg.h"
#include "isa/x86_opcode.h"

/* What an instruction is to the graph. */
enum pgo_role {
    PGO_ROLE_PLAIN,
    PGO_ROLE_NOP,
    PGO_ROLE_PREFIX,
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
    int32_t displacement;  /* if `is_direct`: from its end to what it calls or jumps to */
    pgo_x86_opcode opcode; /* the one that BOLT hashes */
    uint8_t size;
    uint8_t role;      /* an enum pgo_role */
    uint8_t condition; /* of a conditional jump */
    bool is_direct;
};

struct pgo_machine_block {
    uint32_t offset;
    uint32_t first, end; /* its instructions; a call does not end a block */
    bool is_entry;       /* the first block, or one that other functions can reach */
    bool is_landing_pad; /* no edge stands for an exception */
};

struct pgo_machine_body {
    /* NULL if BOLT can optimise the function; otherwise why not. There may then be no blocks. */
    const char *obstacle;
    /* NULL unless BOLT's graph or hash might differ from this one; then why. There may then be no blocks. */
    const char *doubt;
    PGO_VECTOR(struct pgo_machine_instruction) instructions; /* by offset */
    PGO_VECTOR(struct pgo_machine_block) blocks;             /* by offset; the index is YAML's `bid` */
    /* No edge repeats. A conditional jump's target comes before its fall-through; more ways than two are in
     * order. An edge's number is its index in `cfg.successors.neighbours`. */
    struct pgo_cfg cfg;
    pgo_call_sites call_sites; /* by offset; here `landing_pad` is an offset too, and starts a block */
    /* The indices of the functions whose jump tables alone show where one of its own ends. */
    PGO_VECTOR(uint32_t) table_neighbours;
};

typedef PGO_VECTOR(uint32_t) pgo_block_order;

void pgo_machine_body_destroy(struct pgo_machine_body *body);

#define PGO_NO_EDGE UINT32_MAX

/* The block that holds `offset`, or PGO_NO_BLOCK. */
uint32_t pgo_machine_block_at(const struct pgo_machine_body *body, uint64_t offset);

/* The instruction that starts at `offset`, or NULL. */
const struct pgo_machine_instruction *pgo_machine_instruction_at(const struct pgo_machine_body *body,
                                                                 uint64_t offset);

static inline const struct pgo_machine_instruction *pgo_machine_last(const struct pgo_machine_body *body,
                                                                     uint32_t block) {
    return &body->instructions.at[body->blocks.at[block].end - 1];
}

/* The number of the edge between two blocks, or PGO_NO_EDGE. */
uint32_t pgo_machine_edge(const struct pgo_machine_body *body, uint32_t from, uint32_t to);

/* The offset that an fdata record for that edge starts from. It leads to the offset of block `to`. */
uint32_t pgo_machine_edge_source(const struct pgo_machine_body *body, uint32_t from, uint32_t to);

/* The block for each `bid` of YAML. With `dfs-order: true`, those that nothing leads to are left out. The
 * caller frees the vector. */
pgo_block_order pgo_machine_block_order(const struct pgo_machine_body *body, bool is_dfs_order);

/* Where a direct call or jump leads, as an offset that may lie outside the function. */
static inline int64_t pgo_machine_target(const struct pgo_machine_instruction *instruction) {
    return (int64_t)instruction->offset + instruction->size + instruction->displacement;
}

/* Whether control can go on to the next instruction, be it after a call. */
static inline bool pgo_role_falls_through(enum pgo_role role) {
    return role <= PGO_ROLE_CALL || role == PGO_ROLE_CONDITIONAL || role == PGO_ROLE_CONDITIONAL_TAIL_CALL;
}

static inline bool pgo_role_is_call(enum pgo_role role) {
    return role == PGO_ROLE_CALL || role == PGO_ROLE_TAIL_CALL || role == PGO_ROLE_CONDITIONAL_TAIL_CALL;
}

/* Whether YAML may list a call there. */
static inline bool pgo_role_may_call(enum pgo_role role) {
    return pgo_role_is_call(role) || role == PGO_ROLE_TABLE_JUMP || role == PGO_ROLE_UNKNOWN_JUMP;
}
