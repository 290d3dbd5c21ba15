/* Split DWARF (DWARF 5, section 7.3; and GNU's form of it in DWARF 4): the binary has a skeleton of each
 * unit, and the entries are in a .dwo file, or in a .dwp package of those.
 *
 * libdw looks for a .dwo file only where the build left it, and reads packages only since 0.191. So here each
 * unit gets a handle of its own, on its share of the sections. */
#pragma once

#include "binary/debug_sections.h"
#include "binary/finder.h"

/* What the binary says of a split unit. */
struct pgo_skeleton {
    uint64_t id;
    const char *name, *build_folder; /* or "" */
    uint64_t base_address, addresses_offset, ranges_offset;
    uint16_t version;
    uint8_t offset_size;
};

/* False on failure; libdw has the reason. The strings live as long as the handle of `root`. */
bool pgo_skeleton_read(Dwarf_Die *root, struct pgo_skeleton *ret);

struct pgo_split_file;
void pgo_split_file_destroy(struct pgo_split_file *file);

/* The binary that skeletons are from. */
struct pgo_split_owner {
    const struct pgo_elf *binary;
    const struct pgo_debug_sections *sections; /* which may be those of its debug file */
    struct pgo_finder *finder;
    struct pgo_split_file *package; /* or NULL */
    char *objection;                /* to a package that was not taken, or NULL */
};

/* Sets the package to one that holds all the units with these ids, or else some of them, if there is one. */
struct pgo_error *pgo_split_find_package(struct pgo_split_owner *owner, const uint64_t *ids, size_t count,
                                         const struct pgo_parallel *parallel);

struct pgo_split_unit {
    struct pgo_skeleton skeleton;
    struct pgo_split_file *file; /* its .dwo file, which it owns; NULL if it is in the package */
    struct pgo_cursor sections[PGO_DEBUG_KINDS];
};

/* Completes a unit that has its skeleton. Threads may do so for different units at once. */
struct pgo_error *pgo_split_unit_load(const struct pgo_split_owner *owner, struct pgo_split_unit *unit);

/* Finds the root of the unit with this id. */
bool pgo_split_find_root(Dwarf *handle, uint64_t id, Dwarf_Die *ret);

typedef void pgo_range_visitor(void *context, uint64_t start, uint64_t end);

/* Reads the list that a DW_AT_ranges of the unit refers to, which libdw cannot do without the skeleton. */
struct pgo_error *pgo_split_unit_ranges(const struct pgo_split_unit *unit, Dwarf_Attribute *ranges,
                                        pgo_range_visitor *visit, void *context);
