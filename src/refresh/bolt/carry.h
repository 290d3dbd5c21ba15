/* Gives a new routine its traffic. Private to this folder. Threads may work on different routines at once. */
#pragma once

#include "refresh/bolt/precedents.h"

struct pgo_carrier {
    const struct pgo_build *old, *new;
    const struct pgo_precedents *precedents;
    bool has_branches;
};

/* From its partner, which has traffic. */
void pgo_carry_from_partner(const struct pgo_carrier *carrier, struct pgo_routine *routine);

/* For as many entries as it now has, from the code like its own that the old build had elsewhere. */
void pgo_carry_from_callers(const struct pgo_carrier *carrier, struct pgo_routine *routine);
