/* An instruction as Zydis decodes it, and the families that turn one into an operation. */
#pragma once

#include "record/interpreter/machine.h"

#include <Zydis/Zydis.h>

struct pgo_full_instruction {
    const uint8_t *bytes;
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

ZyanStatus pgo_instruction_decode(const uint8_t *bytes, size_t size,
                                  struct pgo_full_instruction *instruction);

/* The memory operand that is spelled out in the encoding, or NULL. */
const ZydisDecodedOperand *pgo_instruction_memory(const struct pgo_full_instruction *instruction);

/* The number of the general register that `name` is a part of, or -1. */
int pgo_general_register(ZydisRegister name);

/* The number of the XMM, YMM or ZMM register, or -1. */
int pgo_vector_register(ZydisRegister name);

/* Sets the form, target and source of `op` from two integer operands, either of which may be NULL. Fails for
 * what is neither memory, an immediate nor the low part of a general register. */
bool pgo_op_set_operands(struct pgo_op *op, const ZydisDecodedOperand *target,
                         const ZydisDecodedOperand *source);

/* Says that `op` has a template. */
static inline pgo_handler *pgo_op_of_kind(struct pgo_op *op, enum pgo_op_kind kind, pgo_handler *handler) {
    op->kind = kind;
    return handler;
}

/* Each returns the handler for an instruction of its family, or NULL, and fills in what that needs of `op`.
 * The address of the memory operand is there already. */
pgo_handler *pgo_translate_move(const struct pgo_full_instruction *instruction, struct pgo_op *op);
pgo_handler *pgo_translate_arithmetic(const struct pgo_full_instruction *instruction, struct pgo_op *op);
pgo_handler *pgo_translate_branch(const struct pgo_full_instruction *instruction, struct pgo_op *op);
pgo_handler *pgo_translate_string(const struct pgo_full_instruction *instruction, struct pgo_op *op);
pgo_handler *pgo_translate_vector(const struct pgo_full_instruction *instruction, struct pgo_op *op);
pgo_handler *pgo_translate_gather(const struct pgo_full_instruction *instruction, struct pgo_op *op);

/* That of a direct jump, which also serves a conditional one that is known to be taken. */
pgo_handler *pgo_jump_handler(void);
