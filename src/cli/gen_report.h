/* What `gen` says when it is done. */
#pragma once

#include "gen/gen.h"

/* As text on standard error, or as JSON on standard output. */
void pgo_gen_report(const struct pgo_gen *gen, double density_threshold, bool json);
