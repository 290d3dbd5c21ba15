/* Whether a record of a profile fits a function's graph, by the rules that llvm-bolt applies. The body has
 * blocks. */
#pragma once

#include "binary/machine/body.h"

struct pgo_fit {
    bool is_valid; /* otherwise it makes the function stale */
    /* The edges that get its count. Some valid records have none. A record may step over one block that its
     * source falls into, and then has two. */
    uint32_t edge_count, edges[2];
};

/* A YAML edge. */
struct pgo_fit pgo_machine_fit_edge(const struct pgo_machine_body *body, uint32_t from_block,
                                    uint32_t to_block);

/* An fdata record within the function. In a translated profile a source may be just the start of its block.
 */
struct pgo_fit pgo_machine_fit_jump(const struct pgo_machine_body *body, uint64_t from, uint64_t to,
                                    bool is_translated);

/* Whether an fdata record may lead from the offset to another function. */
bool pgo_machine_fits_exit(const struct pgo_machine_body *body, uint64_t from);
