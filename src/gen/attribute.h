/* Turns the counts of instructions into those of source lines or probes, by llvm-profgen's rules. */
#pragma once

#include "gen/execution.h"

/* `profile` is empty. */
void pgo_attribute(const struct pgo_execution *execution, struct pgo_profile *profile);
