/* A binary's DWARF, through libdw. A libdw handle is not thread-safe, so each worker has its own. */
#pragma once

#include "base/cursor.h"
#include "base/names.h"
#include "base/parallel.h"
#include "binary/split.h"

#include <elfutils/libdw.h>

struct pgo_dwarf;

/* A debugging information entry, in terms that hold for every worker's handle. */
struct pgo_die_ref {
    uint32_t unit;
    uint64_t offset; /* in the unit's .dwo file, if it has one */
};

/* Reads `debug_file`, which may be `binary` itself, and whatever files that refers to. Borrows the first
 * three arguments. A file without debug information gives a handle with no units. */
struct pgo_error *pgo_dwarf_create(const struct pgo_elf *binary, const struct pgo_elf *debug_file,
                                   struct pgo_finder *finder, const struct pgo_parallel *parallel,
                                   struct pgo_dwarf **ret);
void pgo_dwarf_destroy(struct pgo_dwarf *dwarf);
PGO_DEFINE_OWNED(pgo_dwarf)

/* Of the compilation units, in the file's order. */
uint32_t pgo_dwarf_unit_count(const struct pgo_dwarf *dwarf);

/* The root of a unit's entries, which in split DWARF lies in its .dwo file. */
struct pgo_error *pgo_dwarf_unit(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit, Dwarf_Die *ret);

struct pgo_error *pgo_dwarf_die(struct pgo_dwarf *dwarf, unsigned worker, struct pgo_die_ref ref,
                                Dwarf_Die *ret);

/* Visits the ranges of addresses that an entry covers. dwarf_ranges() would misread those of split units. */
struct pgo_error *pgo_dwarf_ranges(struct pgo_dwarf *dwarf, Dwarf_Die *die, pgo_range_visitor *visit,
                                   void *context);

/* The unit's DW_AT_producer, or "". It lives as long as `dwarf`. */
struct pgo_error *pgo_dwarf_producer(struct pgo_dwarf *dwarf, unsigned worker, uint32_t unit,
                                     const char **ret);

/* A cursor at the unit's line table; empty if it has none. */
struct pgo_cursor pgo_dwarf_line_table(const struct pgo_dwarf *dwarf, uint32_t unit);

/* The path of a file of the unit's line table, or NULL. */
const struct pgo_name *pgo_dwarf_source_file(struct pgo_dwarf *dwarf, struct pgo_names *names, Dwarf_CU *unit,
                                             size_t index);

/* The error for libdw's last failure on this thread, at `die` if that is not NULL. */
struct pgo_error *pgo_dwarf_error(const struct pgo_dwarf *dwarf, Dwarf_Die *die)
    __attribute__((returns_nonnull));

/* In place of dwarf_formref_die() and dwarf_attr_integrate(), which in elfutils 0.188 look for the entries of
 * a DWARF 5 supplement in the main file. `reference` may be NULL. */
Dwarf_Die *pgo_die_follow(Dwarf_Attribute *reference, Dwarf_Die *ret);
Dwarf_Attribute *pgo_die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *ret);

/* A function's linkage name, or else its plain name; NULL if it has neither. */
const char *pgo_die_function_name(Dwarf_Die *die);
