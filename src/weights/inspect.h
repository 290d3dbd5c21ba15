/* Checks the annotations of functions. Private to this folder. */
#pragma once

#include "weights/verify.h"

struct pgo_inspector {
    const struct pgo_ir_unit *unit;
    struct pgo_names *names;
    GHashTable *constructors;
    GHashTable *sound_notes; /* the number of ways that each is known to suit */
    pgo_ir_choices choices;  /* of the latest function */
    pgo_ir_weights weights;
};

void pgo_inspector_init(struct pgo_inspector *inspector, const struct pgo_ir_unit *unit,
                        struct pgo_names *names);
void pgo_inspector_deinit(struct pgo_inspector *inspector);

/* Appends the findings, with neither a pass nor heat. Returns false if the function is
 * exempt: it is cold, a constructor or all assembly. */
bool pgo_inspect(struct pgo_inspector *inspector, pgo_ir_value function, pgo_findings *findings);

/* Sets the heat of `count` findings in the function. */
struct pgo_error *pgo_estimate_heat(const struct pgo_ir_unit *unit, pgo_ir_value function,
                                    struct pgo_finding *findings, uint32_t count);
