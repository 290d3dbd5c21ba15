/* The files that the header of a line table lists (DWARF 5, section 6.2.4; versions 2 to 5). */
#pragma once

#include "base/names.h"
#include "binary/dwarf/unit.h"

struct pgo_source_files;

/* Has those before any damage. */
struct pgo_source_files *pgo_source_files_create(const struct pgo_cu *unit);
void pgo_source_files_destroy(struct pgo_source_files *files);

/* The whole path, or NULL. Before DWARF 5 there is no file 0. One thread at a time may ask. */
const struct pgo_name *pgo_source_files_path(struct pgo_source_files *files, uint64_t index,
                                             struct pgo_names *names);
