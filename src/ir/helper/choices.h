/* The instructions that should have branch weights, and what the code itself suggests about them. */
#pragma once

#include "ir/helper/graph.h"
#include "ir/helper/metadata.h"

enum pgo_ir_choice_kind {
    PGO_IR_BRANCH,
    PGO_IR_SWITCH,
    PGO_IR_INDIRECT_BRANCH,
    PGO_IR_CALL_BRANCH,
    PGO_IR_SELECT,
    PGO_IR_CHOICE_KINDS
};

struct pgo_ir_choice {
    pgo_ir_value instruction;
    pgo_ir_note note;
    enum pgo_ir_choice_kind kind;
    uint32_t block, ways; /* at least two */
};

typedef PGO_VECTOR(struct pgo_ir_choice) pgo_ir_choices;

/* Replaces the contents of `ret`. A select of vectors by a vector is no choice. */
void pgo_ir_list_choices(const struct pgo_ir_unit *unit, pgo_ir_value function, pgo_ir_choices *ret);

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
