/* Where a binary's relocations say that it holds the addresses of code. */
#pragma once

#include "binary/machine/program.h"

/* The address of a place inside a function, other than its start. */
struct pgo_code_pointer {
    uint64_t place, target;
    bool is_dynamic; /* the loader writes it */
};

struct pgo_pointers {
    pgo_addresses relative, absolute; /* the places in data that the linker filled in; sorted */
    PGO_VECTOR(struct pgo_code_pointer) inward;
};

void pgo_pointers_init(struct pgo_pointers *pointers, const struct pgo_machine_program *program);
void pgo_pointers_deinit(struct pgo_pointers *pointers);

/* Sorts, and drops repeats. */
void pgo_addresses_settle(pgo_addresses *addresses);

static inline bool pgo_addresses_has(const pgo_addresses *sorted, uint64_t vaddr) {
    return PGO_FIND(each, *sorted, PGO_COMPARE(*each, vaddr));
}
