/* Branch probabilities from the code alone: those that LLVM assumes where there are no weights. */
#pragma once

#include "ir/helper/hints.h"

/* The numerator of a probability of 1. */
#define PGO_CERTAIN (UINT32_C(1) << 31)

/* Returns one for each of the graph's edges. The caller frees them with g_free(). */
uint32_t *pgo_estimate_probabilities(const struct pgo_cfg *cfg, const struct pgo_ir_hints *hints);
