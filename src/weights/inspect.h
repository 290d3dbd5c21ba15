/* Checks the annotations of one function. Private to this folder. */
#pragma once

#include "weights/verify.h"

/* Appends the findings, with neither a pass nor heat. Returns false if the function is exempt: it is cold, a
 * constructor or all assembly. Adds the choices that it checks to `*checked`. */
bool pgo_inspect(const struct pgo_ir_unit *unit, pgo_ir_value function, struct pgo_names *names,
                 pgo_findings *findings, uint64_t *checked);

/* Sets the heat of `count` findings in the function. */
struct pgo_error *pgo_estimate_heat(const struct pgo_ir_unit *unit, pgo_ir_value function,
                                    struct pgo_finding *findings, uint32_t count);
