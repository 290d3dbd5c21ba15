/* Split DWARF (DWARF 5, section 7.3; and GNU's form of it in DWARF 4): the binary has a skeleton of each
 * unit, and the entries are in a .dwo file, or in a .dwp package of those. */
#pragma once

#include "binary/dwarf/unit.h"
#include "binary/finder.h"

/* The binary that skeletons are from. */
struct pgo_split_owner {
    const struct pgo_elf *binary, *debug_file; /* which may be the same */
    struct pgo_finder *finder;
    struct pgo_split_file *package; /* or NULL */
    char *objection;                /* to a package that was not taken, or NULL */
};

void pgo_split_owner_deinit(struct pgo_split_owner *owner);

/* Sets the package to one that holds all the units with these ids, or else some of them, if there is one. */
struct pgo_error *pgo_split_find_package(struct pgo_split_owner *owner, const uint64_t *ids, size_t count,
                                         const struct pgo_parallel *parallel);

struct pgo_split_unit {
    const struct pgo_cu *unit;
    struct pgo_cu_list list;     /* of its file, or of its share of the package */
    struct pgo_split_file *file; /* NULL if it is in the package */
};

/* Threads may load different units at once. `*ret` is to be destroyed even after a failure. */
struct pgo_error *pgo_split_unit_load(const struct pgo_split_owner *owner, const struct pgo_cu *skeleton,
                                      struct pgo_split_unit **ret);
void pgo_split_unit_destroy(struct pgo_split_unit *unit);
