/* Folded stacks, the input of flame graph viewers: "main;parse;next 120" for each stack with samples. */
#pragma once

#include "cli/label.h"

void pgo_folded_print(const struct pgo_profile *profile, struct pgo_label_style style);
