/* What a module says of its functions, without a look at their blocks. */
#pragma once

#include "base/names.h"
#include "base/vector.h"
#include "ir/helper/unit.h"

typedef PGO_VECTOR(pgo_ir_value) pgo_ir_values;

/* Appends the functions that have bodies. */
void pgo_ir_list_definitions(const struct pgo_ir_unit *unit, pgo_ir_values *ret);

/* NULL if there is none. */
pgo_ir_value pgo_ir_find_definition(const struct pgo_ir_unit *unit, const char *symbol, size_t len);

const char *pgo_ir_symbol(pgo_ir_value function);

/* The set of those that are run before main or after it. The caller frees it. */
GHashTable *pgo_ir_list_constructors(const struct pgo_ir_unit *unit);

/* Whether it is naked, and all inline assembly. */
bool pgo_ir_is_assembly(pgo_ir_value function);

/* What the front end has asked of a sample loader. */
bool pgo_ir_trusts_samples(pgo_ir_value function); /* it is cold if it has none */
bool pgo_ir_sheds_suffixes(pgo_ir_value function); /* a profile may have its name up to the first dot */

/* A place in the source. Without debug information the file is NULL. */
struct pgo_ir_place {
    const struct pgo_name *file;
    uint32_t line, column;
    bool is_borrowed; /* what is there has no line of its own */
};

/* Of a function or an instruction. One without a line takes that of an instruction shortly before it in its
 * block, or else that of its function. */
struct pgo_ir_place pgo_ir_place_of(pgo_ir_value value, struct pgo_names *names);
