/* The order in which LLVM's sample loader visits functions: callers before their callees. */
#pragma once

#include "base/names.h"
#include "base/vector.h"

struct pgo_counted_call {
    const struct pgo_name *caller; /* NULL if this only says that the callee is there */
    const struct pgo_name *callee;
    uint64_t count;
};

typedef PGO_VECTOR(struct pgo_counted_call) pgo_counted_calls;

/* Returns the `*count` callees, each once; every caller must be among them. Functions that call each other no
 * more than `cold_count` times in all, if that is above 0, are taken not to. In a cycle, the most frequent
 * calls decide. The caller frees the result with g_free(). */
const struct pgo_name **pgo_callers_first(const struct pgo_names *names, pgo_counted_calls calls,
                                          uint64_t cold_count, uint32_t *count);
