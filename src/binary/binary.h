/* A binary as a list of functions. Opening one reads no instructions and no line tables: see code.h. */
#pragma once

#include "base/names.h"
#include "binary/dwarf/dwarf.h"
#include "binary/elf.h"

#define PGO_NO_UNIT UINT32_MAX

/* A debugging information entry. */
struct pgo_die_ref {
    uint32_t unit;
    uint64_t offset; /* in the unit's .dwo file, if it has one */
};

/* One contiguous piece of a function. Functions of one name count as one function, as in a profile. */
struct pgo_extent {
    uint64_t start, end;
    const struct pgo_name *function; /* as the debug information spells it */
    struct pgo_die_ref die;          /* its unit is PGO_NO_UNIT if only the symbol table knows the function */
    bool is_entry;                   /* a branch to `start` is a call, not a jump to a cold part */
};

struct pgo_binary {
    struct pgo_names *names; /* borrowed */
    struct pgo_elf elf;
    struct pgo_finder *finder;     /* borrowed */
    struct pgo_finding debug_file; /* the separate one, if it has been found */
    struct pgo_dwarf *dwarf;
    bool has_probes;
    PGO_VECTOR(struct pgo_extent) extents; /* sorted by address, and disjoint */
    /* Functions that share the code of another, because the linker folded them. */
    PGO_VECTOR(struct pgo_extent) aliases;
};

/* Reads the headers and symbols, which is quick. */
struct pgo_error *pgo_binary_open(const char *path, struct pgo_names *names, struct pgo_binary **ret);
void pgo_binary_destroy(struct pgo_binary *binary);
PGO_DEFINE_OWNED(pgo_binary)

/* Unless the binary has debug information of its own, looks for its separate file, which also gives a
 * stripped binary its symbols and probes back. To find none is no failure. `finder` outlives the binary, as
 * it serves for dwz, .dwo and .dwp files too. No other thread may use the binary meanwhile. */
struct pgo_error *pgo_binary_find_debug_file(struct pgo_binary *binary, struct pgo_finder *finder);

/* The file that holds the probes: the binary itself, or its debug file. NULL if there are none. */
const struct pgo_elf *pgo_binary_probe_file(const struct pgo_binary *binary);

/* Whether there is anything for pgo_binary_find_functions() to read. */
bool pgo_binary_has_debug_info(const struct pgo_binary *binary);
struct pgo_error *pgo_binary_explain_no_debug_info(const struct pgo_binary *binary)
    __attribute__((returns_nonnull));

/* Fills in the rest, after pgo_binary_find_debug_file(). Fails if the binary has neither debug information
 * nor pseudo-probes. Other threads may read `binary->elf` meanwhile. */
struct pgo_error *pgo_binary_find_functions(struct pgo_binary *binary, const struct pgo_parallel *parallel);

/* NULL if no function holds `vaddr`. */
static inline const struct pgo_extent *pgo_binary_extent_at(const struct pgo_binary *binary, uint64_t vaddr) {
    if (binary->extents.len == 0 || vaddr < binary->extents.at[0].start)
        return NULL; /* as for all the code that the linker discarded */
    const struct pgo_extent *found = PGO_FIND_LAST(extent, binary->extents, extent->start <= vaddr);
    return found && vaddr < found->end ? found : NULL;
}

/* The name that stands for `name` in a profile. */
const struct pgo_name *pgo_binary_profile_name(const struct pgo_binary *binary, const char *name, size_t len);

static inline const struct pgo_name *pgo_extent_name(const struct pgo_binary *binary,
                                                     const struct pgo_extent *extent) {
    return pgo_binary_profile_name(binary, extent->function->text, extent->function->len);
}
