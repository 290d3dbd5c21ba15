/* The debug sections that pgokit reads, decompressed side by side. */
#pragma once

#include "base/cursor.h"
#include "base/parallel.h"
#include "binary/elf.h"

/* The largest first, so that threads that inflate them end together. */
enum pgo_debug_kind {
    PGO_DEBUG_INFO,
    PGO_DEBUG_STR,
    PGO_DEBUG_LINE,
    PGO_DEBUG_RNGLISTS,
    PGO_DEBUG_RANGES,
    PGO_DEBUG_ADDR,
    PGO_DEBUG_STR_OFFSETS,
    PGO_DEBUG_ABBREV,
    PGO_DEBUG_LINE_STR,
    PGO_DEBUG_CU_INDEX,
    PGO_DEBUG_KINDS,
};

struct pgo_debug_sections {
    const struct pgo_elf *elf;
    struct pgo_cursor at[PGO_DEBUG_KINDS]; /* empty where there is none */
    struct pgo_origin origins[PGO_DEBUG_KINDS];
    void *inflated[PGO_DEBUG_KINDS];
};

/* Borrows `elf`. With `is_split`, takes the sections whose names end in ".dwo". The result must not move.
 * pgo_debug_sections_deinit() must follow, even after a failure, and accepts a zeroed one. */
struct pgo_error *pgo_debug_sections_init(struct pgo_debug_sections *sections, const struct pgo_elf *elf,
                                          bool is_split, const struct pgo_parallel *parallel);
void pgo_debug_sections_deinit(struct pgo_debug_sections *sections);
