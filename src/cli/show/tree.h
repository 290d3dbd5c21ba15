/* Functions with their lines, call targets and inlinees, on standard output. */
#pragma once

#include "cli/label.h"

void pgo_trees_print(pgo_functions functions, bool probes, struct pgo_label_style style);
void pgo_trees_print_json(pgo_functions functions, bool probes);
