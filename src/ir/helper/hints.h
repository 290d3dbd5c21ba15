/* What the code itself suggests about its branches. */
#pragma once

#include "ir/helper/graph.h"

/* What shows that a block seldom runs. */
enum pgo_ir_omen {
    PGO_IR_NO_OMEN,
    PGO_IR_CALLS_COLD_CODE,
    PGO_IR_HANDLES_EXCEPTION,
    PGO_IR_NEVER_RETURNS,
    PGO_IR_IS_UNREACHABLE,
};

/* What the condition of a block's branch tests. Most of these are false in most programs. */
enum pgo_ir_test {
    PGO_IR_OTHER_TEST,
    PGO_IR_TESTS_SPECIAL_CASE, /* two things are equal, or a number is negative */
    PGO_IR_TESTS_NAN,
};

struct pgo_ir_hints {
    enum pgo_ir_omen omen;
    enum pgo_ir_test test;
    bool is_negated; /* the branch's first successor is the one for a test that fails */
    /* Of a branch on a variable that its successor, if taken, sets to a constant which then fails the test.
     */
    bool defeats_itself[2];
};

/* One for each block. The caller frees them with g_free(). */
struct pgo_ir_hints *pgo_ir_find_hints(const struct pgo_ir_graph *graph);
