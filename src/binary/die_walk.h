/* A walk over the entries below one DIE, in the order of the file and in linear time. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

struct pgo_die_walk {
    Dwarf_Die die;
    unsigned depth; /* 0 at the entry that the walk starts from */
    bool failed;    /* libdw has the reason */
};

/* Moves to the next entry: into the children of this one, or past them. False at the end, and on failure. */
bool pgo_die_walk_next(struct pgo_die_walk *walk, bool descend);
