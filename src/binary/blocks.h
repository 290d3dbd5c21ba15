/* The basic blocks of one extent of machine code. */
#pragma once

#include "binary/code.h"
#include "cfg/cfg.h"

struct pgo_machine_cfg {
    struct pgo_cfg cfg;
    uint32_t *block_of; /* for each instruction; blocks are in the order of their addresses */
};

/* The listing has instructions. A call does not end a block. Jump tables are not read: an indirect jump is
 * taken to lead, by way of one more block with no code, to all blocks that nothing else leads to. */
void pgo_machine_cfg_init(struct pgo_machine_cfg *graph, const struct pgo_listing *listing);
void pgo_machine_cfg_deinit(struct pgo_machine_cfg *graph);
