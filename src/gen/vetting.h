/* Where no build id vouches for a binary, its code has to bear the counts out. */
#pragma once

#include "binary/elf.h"
#include "counts/counts.h"

#define PGO_WRONG_BINARY_REMEDY "name the very build that was recorded, or record this one"

/* Fails unless the binary's instructions can make the counted branches, and the hits are at instructions.
 * `counts` are normalized. */
struct pgo_error *pgo_vet_counts(const struct pgo_elf *elf, const struct pgo_counts *counts);
