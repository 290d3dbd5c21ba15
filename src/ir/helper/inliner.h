/* Inlines chosen calls, and chosen calls within those, leaving every other copy of them alone. */
#pragma once

#include "ir/helper/module.h"

/* A copy of a function as it was read, and the calls to inline in that copy. */
struct pgo_ir_expansion {
    struct pgo_ir_function *function;
    pgo_ir_value call; /* in the function of the parent; NULL at the root */
    /* Those of one indirect call are adjacent. It is promoted for each of them in turn. */
    PGO_VECTOR(struct pgo_ir_expansion *) children;
};

typedef PGO_VECTOR(struct pgo_ir_expansion *) pgo_ir_expansions;

/* Each root stands for the function itself. Every call must pass the tests of ir/helper/inlinable.h, and have
 * a debug location. The bodies that have been read are read again where they change. */
struct pgo_error *pgo_ir_inline(struct pgo_ir_module *module, pgo_ir_expansions roots);
