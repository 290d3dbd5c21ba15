/* The hashes by which BOLT recognises functions and blocks in a YAML profile. The body has blocks. */
#pragma once

#include "binary/machine/body.h"

uint64_t pgo_machine_function_hash(const struct pgo_machine_body *body, bool in_dfs_order);

/* Fills in a hash for each block, for BOLT's -infer-stale-profile. Each is BOLT's own, less the 16 bits that
 * depend on LLVM's numbers for registers. The caller frees the result. */
uint64_t *pgo_machine_block_hashes(const struct pgo_machine_body *body);

/* Whether a block with this hash is just a tail call. */
bool pgo_machine_hash_is_tail_call(uint64_t block_hash);
