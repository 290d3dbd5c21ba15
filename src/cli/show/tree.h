/* Functions with their lines, call targets and inlinees, on standard output. */
#pragma once

#include "cli/label.h"

/* Each puts the hottest first. */
void pgo_trees_print(const struct pgo_profile *profile, struct pgo_label_style style);
void pgo_trees_print_json(const struct pgo_profile *profile, const struct pgo_parallel *parallel);
