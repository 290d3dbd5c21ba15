/* A binary's DWARF, from all the files that it is spread over. Threads may share it. */
#pragma once

#include "base/names.h"
#include "binary/dwarf/unit.h"
#include "binary/finder.h"

struct pgo_dwarf;

/* Reads `debug_file`, which may be `binary` itself, and whatever files that refers to. Borrows the first
 * three arguments. A file without debug information gives a handle with no units. */
struct pgo_error *pgo_dwarf_create(const struct pgo_elf *binary, const struct pgo_elf *debug_file,
                                   struct pgo_finder *finder, const struct pgo_parallel *parallel,
                                   struct pgo_dwarf **ret);
void pgo_dwarf_destroy(struct pgo_dwarf *dwarf);
PGO_DEFINE_OWNED(pgo_dwarf)

/* Of the compilation units, in the file's order. */
uint32_t pgo_dwarf_unit_count(const struct pgo_dwarf *dwarf);

/* The one with the entries, which in split DWARF is not the skeleton. */
const struct pgo_cu *pgo_dwarf_unit(const struct pgo_dwarf *dwarf, uint32_t index);

/* The path of a file of the unit's line table, or NULL. */
const struct pgo_name *pgo_dwarf_source_file(struct pgo_dwarf *dwarf, struct pgo_names *names,
                                             const struct pgo_cu *unit, uint64_t index);
