/* The addresses that an entry covers (DWARF 5, section 2.17; and .debug_ranges before it). */
#pragma once

#include "binary/dwarf/die.h"

typedef void pgo_range_visitor(void *context, uint64_t start, uint64_t end);

/* Visits empty ranges too. */
struct pgo_error *pgo_die_ranges(const struct pgo_die *die, pgo_range_visitor *visit, void *context);
