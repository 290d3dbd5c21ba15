/* Follows flaws through a pipeline, to name the pass that made each. Private to this folder. */
#pragma once

#include "weights/verify.h"

struct pgo_blame;

/* Runs the pipeline. What is wrong beforehand is nobody's fault. On success the caller destroys `*ret`. */
struct pgo_error *pgo_blame_create(const struct pgo_ir_unit *unit, const char *pipeline,
                                   struct pgo_names *names, struct pgo_blame **ret);
void pgo_blame_destroy(struct pgo_blame *blame);
PGO_DEFINE_OWNED(pgo_blame)

/* For a finding in the module as the pipeline has left it. NULL if the input had the flaw. */
const struct pgo_name *pgo_blame_pass(const struct pgo_blame *blame, pgo_ir_value function,
                                      const struct pgo_finding *finding);
