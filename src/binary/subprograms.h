/* Finds the functions that a binary's DWARF describes. */
#pragma once

#include "binary/binary.h"

/* Appends an extent for each address range of each function, in no particular order. */
struct pgo_error *pgo_subprograms_collect(struct pgo_binary *binary, const struct pgo_parallel *parallel);
