/* The symbol table in BOLT's order and under BOLT's names, which tell apart local symbols of one name. */
#pragma once

#include "base/names.h"
#include "binary/elf.h"

struct pgo_machine_symbol {
    uint64_t vaddr, size;
    const struct pgo_name *plain;              /* as the table has it */
    const struct pgo_name *name;               /* of a local symbol in code: PLAIN/N */
    const struct pgo_name *long_name;          /* of a local function: PLAIN/FILE/N; or NULL */
    const struct pgo_machine_symbol *namesake; /* the one before it with the same plain name */
    const char *file;                          /* of a local symbol, or NULL */
    uint32_t file_serial, serial;              /* places in the table */
    uint32_t local_namesakes;                  /* up to and including it */
    uint8_t type;                              /* STT_... */
    bool is_local, is_code;
    bool is_entry; /* left to the caller */
};

struct pgo_machine_symbols {
    PGO_VECTOR(struct pgo_machine_symbol) all; /* the loaded ones: by address, functions first */
    GHashTable *last_named;                    /* by plain name */
};

/* pgo_machine_symbols_deinit() must follow, even after a failure. */
struct pgo_error *pgo_machine_symbols_init(struct pgo_machine_symbols *symbols, const struct pgo_elf *elf,
                                           struct pgo_names *names);
void pgo_machine_symbols_deinit(struct pgo_machine_symbols *symbols);

/* What code in the source file of `user` means by a plain name; without a `user`, the global symbol. Or NULL.
 */
const struct pgo_machine_symbol *pgo_machine_symbols_resolve(const struct pgo_machine_symbols *symbols,
                                                             const struct pgo_name *plain,
                                                             const struct pgo_machine_symbol *user);
