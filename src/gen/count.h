/* Counts what the inputs say of each binary, on all threads. */
#pragma once

#include "gen/gen.h"

/* Fills in the counts and samples of the subjects, of whose binaries it reads only the ELF part, and the
 * run's tally of samples, gaps and notes. Where no binary was named, it adds a subject for each recorded
 * file. Fails unless some subject gets counts, and every named one was recorded. */
struct pgo_error *pgo_count_inputs(struct pgo_gen *gen);
