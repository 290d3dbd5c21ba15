/* One function with its lines, call targets and inlinees, for people and as JSON. */
#pragma once

#include "cli/label.h"

void pgo_tree_print(const struct pgo_function *function, bool probes, struct pgo_label_style style);
json_t *pgo_json_tree(const struct pgo_function *function, bool probes);
