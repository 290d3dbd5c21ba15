/* The instructions that should have branch weights. */
#pragma once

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
