/* BOLT drops a block that holds only padding or a jump, and leads its predecessor straight on. Translated
 * back, that is an edge which the old function does not have. BOLT allows for this after a conditional jump,
 * but not after a conditional tail call, such as GCC's jumps to a `.cold` part, and finds the function stale.
 */
#pragma once

#include "binary/machine/program.h"
#include "binary/machine/translation.h"

/* In the old function at `whole_start`, the block from `first` to the tail call at `last` can only run on
 * into the block at `next`. */
struct pgo_detour {
    uint64_t whole_start;
    uint32_t first, last, next;
};

typedef PGO_VECTOR(struct pgo_detour) pgo_detours;

/* The caller frees the vector. */
pgo_detours pgo_detours_find(const struct pgo_machine_program *program,
                             const struct pgo_bolt_translation *translation);

/* The detour that a jump between these old offsets has to take, or NULL. */
const struct pgo_detour *pgo_detour_of(pgo_detours detours, uint64_t whole_start, uint32_t from, uint32_t to);
