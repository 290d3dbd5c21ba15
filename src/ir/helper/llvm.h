/* Small conveniences over LLVM-C. Private to this folder. */
#pragma once

#include "base/vector.h"
#include "ir/helper/unit.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#define PGO_IR_CORRECT_IT                                                                                 \
    "correct it, or emit it again with a compiler built on LLVM " G_STRINGIFY(PGO_IR_LLVM_VERSION) " or " \
                                                                                                   "older"

typedef char llvm_message;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(llvm_message, LLVMDisposeMessage)

/* A walk spends most of its time waiting for memory. Instructions mostly lie in the order they were read in.
 */
static inline LLVMValueRef pgo_ir_next_instruction(LLVMValueRef instruction) {
    enum { AHEAD = 3072, LINES = 4, LINE = 64 };
    for (size_t line = 0; line < LINES; line++)
        __builtin_prefetch((const char *)instruction + AHEAD + line * LINE);
    return LLVMGetNextInstruction(instruction);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is a variable being declared. */
#define PGO_IR_FOREACH_FUNCTION(at, unit) \
    for (LLVMValueRef at = LLVMGetFirstFunction((unit)->module); at; at = LLVMGetNextFunction(at))
#define PGO_IR_FOREACH_BLOCK(at, function) \
    for (LLVMBasicBlockRef at = LLVMGetFirstBasicBlock(function); at; at = LLVMGetNextBasicBlock(at))
#define PGO_IR_FOREACH_INSTRUCTION(at, block) \
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = pgo_ir_next_instruction(at))
/* NOLINTEND(bugprone-macro-parentheses) */

#define PGO_IR_WHOLE_FUNCTION ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

/* One of opt's, for the whole process. */
void pgo_ir_set_option(const char *option);

/* NULL if the module names none that LLVM has. */
LLVMTargetRef pgo_ir_load_target(const struct pgo_ir_unit *unit);

/* Empty if it has none. */
const char *pgo_ir_name_of(LLVMValueRef value);

/* Looking a kind up takes time, so loops should keep it. */
unsigned pgo_ir_attribute_kind(const char *name);

bool pgo_ir_function_has(LLVMValueRef function, unsigned kind);

/* Whether the call itself has the attribute, or else its callee does. */
bool pgo_ir_call_has(LLVMValueRef call, unsigned kind);

/* The value of a string attribute, or NULL. */
const char *pgo_ir_function_setting(LLVMValueRef function, const char *key);

static inline bool pgo_ir_is_call_or_invoke(LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    return opcode == LLVMCall || opcode == LLVMInvoke;
}
