/* What an instruction does to the flow of control, on any processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum pgo_flow {
    PGO_FLOW_INVALID, /* the bytes are not an instruction */
    PGO_FLOW_NONE,
    PGO_FLOW_CONDITIONAL,
    PGO_FLOW_JUMP,
    PGO_FLOW_INDIRECT_JUMP,
    PGO_FLOW_CALL,
    PGO_FLOW_RETURN,
    PGO_FLOW_TRAP, /* a system call, an interrupt, or the end of a transaction */
};

struct pgo_decoded {
    uint8_t size; /* 1 if invalid */
    enum pgo_flow flow;
    bool is_direct; /* it branches to, or calls, the address `displacement` bytes from its end */
    int32_t displacement;
};
