/* The entries of the PLT, which BOLT treats as functions. */
#pragma once

#include "binary/elf.h"

struct pgo_stub {
    uint64_t vaddr;
    const char *symbol; /* what the loader binds it to; or NULL */
    uint64_t resolver;  /* or else the address of the function that picks its target; or 0 */
    const struct pgo_elf_section *section;
};

typedef PGO_VECTOR(struct pgo_stub) pgo_stubs;

/* Appends, for each section, its entries and then, with neither symbol nor resolver, its start. */
void pgo_stubs_find(const struct pgo_elf *elf, pgo_stubs *stubs);
