/* Decides which old unit has become which new one. Each function leaves existing partners alone. */
#pragma once

#include "source/document.h"

/* Pairs what twin files have under one name. It needs no statements. */
void pgo_pair_by_name(const pgo_unit_list units[PGO_SIDES]);

/* Pairs functions that were renamed or moved, and overloads whose signatures changed. */
void pgo_pair_by_content(const pgo_unit_list units[PGO_SIDES]);
