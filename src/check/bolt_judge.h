/* What llvm-bolt makes of one function's profile once it has paired it with a function that has a body. */
#pragma once

#include "check/bolt.h"

struct pgo_bolt_judge {
    const struct pgo_bolt_header *header;
    bool ignore_hash;
    struct pgo_arena *arena; /* for reasons */
};

/* Whether BOLT takes the profile for that of the function even if their names only resemble each other. */
bool pgo_bolt_is_same_code(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                           const struct pgo_machine_body *body);

/* Sets the state and the reason. */
void pgo_bolt_judge(const struct pgo_bolt_judge *judge, const struct pgo_bolt_function *record,
                    const struct pgo_machine_body *body, struct pgo_bolt_verdict *verdict);
