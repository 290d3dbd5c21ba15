/* The `!prof` metadata of instructions and functions, and a module's profile summary. */
#pragma once

#include "ir/helper/unit.h"
#include "profile/summary.h"

typedef PGO_VECTOR(uint32_t) pgo_ir_weights;

enum pgo_ir_annotation {
    PGO_IR_NOT_ANNOTATED,
    PGO_IR_DECLARED_UNKNOWN, /* a pass has said that it cannot know */
    PGO_IR_ANNOTATED,
};

/* The `!prof` node of an instruction, or NULL. Equal ones are mostly the same, and none is ever freed. */
typedef struct LLVMOpaqueMetadata *pgo_ir_note;

pgo_ir_note pgo_ir_get_note(const struct pgo_ir_unit *unit, pgo_ir_value instruction);

/* Replaces the contents of `ret`, which stays empty if the note is not one of branch weights. */
enum pgo_ir_annotation pgo_ir_read_weights(const struct pgo_ir_unit *unit, pgo_ir_note note,
                                           pgo_ir_weights *ret);

void pgo_ir_set_weights(const struct pgo_ir_unit *unit, pgo_ir_value instruction, const uint32_t *weights,
                        uint32_t count);

void pgo_ir_drop_annotation(const struct pgo_ir_unit *unit, pgo_ir_value instruction);

/* Gives each direct call in the block a weight of 0, and takes the targets from each indirect one. */
void pgo_ir_set_calls_cold(const struct pgo_ir_unit *unit, pgo_ir_value terminator);

/* In place of a target's count: the call has been promoted for it already. */
#define PGO_IR_PROMOTED UINT64_MAX

void pgo_ir_set_targets(const struct pgo_ir_unit *unit, pgo_ir_value call, uint64_t total,
                        const struct pgo_target *targets, uint32_t count);

/* The entry count that LLVM's sample loader gives a function of which it knows nothing. It reads as none. */
#define PGO_IR_NO_ENTRY_COUNT UINT64_MAX

enum pgo_ir_annotation pgo_ir_get_entry_count(const struct pgo_ir_unit *unit, pgo_ir_value function,
                                              uint64_t *ret);
void pgo_ir_set_entry_count(const struct pgo_ir_unit *unit, pgo_ir_value function, uint64_t count);

void pgo_ir_set_summary(const struct pgo_ir_unit *unit, const struct pgo_summary *summary, bool is_partial);

/* If a summary shows that a profile has been applied, drops all weights and counts but those of
 * __builtin_expect, and returns true. */
bool pgo_ir_erase_profile(const struct pgo_ir_unit *unit);

/* A name in metadata of our own, which passes ignore, and which the copies of an instruction inherit. NULL is
 * none. */
const struct pgo_name *pgo_ir_get_tag(const struct pgo_ir_unit *unit, pgo_ir_value instruction,
                                      struct pgo_names *names);
void pgo_ir_set_tag(const struct pgo_ir_unit *unit, pgo_ir_value instruction, const struct pgo_name *tag);
