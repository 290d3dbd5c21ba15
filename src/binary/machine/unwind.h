/* The tables that exceptions unwind by: .eh_frame, and the call sites of .gcc_except_table. */
#pragma once

#include "binary/elf.h"

/* The code that one FDE describes. */
struct pgo_fde {
    uint64_t start, size;
    uint64_t call_sites; /* the address of its language-specific data, or 0 */
};

typedef PGO_VECTOR(struct pgo_fde) pgo_fdes;

/* Appends the frames, and sorts them by address. */
struct pgo_error *pgo_fdes_read(const struct pgo_elf *elf, pgo_fdes *frames);

/* An exception from a call in the `size` bytes at `offset` of the function goes to the address `landing_pad`.
 */
struct pgo_call_site {
    uint64_t offset, size, landing_pad;
};

typedef PGO_VECTOR(struct pgo_call_site) pgo_call_sites;

/* Appends those with a landing pad, from the table at `vaddr`. Returns false if that is damaged. */
bool pgo_call_sites_read(const struct pgo_elf *elf, uint64_t vaddr, uint64_t function_start,
                         pgo_call_sites *sites);
