/* Finds renamed identifiers, and gives the old tokens the new words so that the rest of the diff need not
 * know. */
#pragma once

#include "source/document.h"

/* An identifier counts as renamed if only the old units have it, and most of its uses recur in statements
 * that are the same but for one that only the new units have. Unless `renamed` is NULL, it gains the new name
 * for each old one, both interned in `names`. */
void pgo_apply_renames(const pgo_unit_list units[PGO_SIDES], struct pgo_names *names, GHashTable *renamed);
