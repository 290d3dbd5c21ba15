/* What the old profile says of a place in the source, wherever its code stood. It speaks for the new blocks
 * that continue no old block of their function: code that has been inlined, outlined or duplicated. Private
 * to this folder. */
#pragma once

#include "cfg/flow.h"
#include "refresh/bolt/build.h"

struct pgo_precedents;

/* Threads may share the result. */
struct pgo_precedents *pgo_precedents_create(const struct pgo_build *old);
void pgo_precedents_destroy(struct pgo_precedents *precedents);

struct pgo_block_ref {
    const struct pgo_routine *routine;
    uint32_t block;
};

/* How often conditional jumps from the source of the one that ends the block were taken, and how often not;
 * or false. */
bool pgo_precedents_of_jump(const struct pgo_precedents *precedents, struct pgo_block_ref block,
                            uint64_t ret[2]);

/* How often the block's source ran, in all its copies. */
struct pgo_weight pgo_precedents_of_block(const struct pgo_precedents *precedents,
                                          struct pgo_block_ref block);
