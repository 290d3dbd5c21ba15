#include "ir/helper/choices.h"

#include "ir/helper/llvm.h"

static bool is_choice(LLVMValueRef instruction, struct pgo_ir_choice *ret) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMSelect:
        ret->kind = PGO_IR_SELECT;
        ret->ways = 2;
        return LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(instruction, 0))) == LLVMIntegerTypeKind;
    case LLVMBr:
        ret->kind = PGO_IR_BRANCH;
        break;
    case LLVMSwitch:
        ret->kind = PGO_IR_SWITCH;
        break;
    case LLVMIndirectBr:
        ret->kind = PGO_IR_INDIRECT_BRANCH;
        break;
    case LLVMCallBr:
        ret->kind = PGO_IR_CALL_BRANCH;
        break;
    default:
        return false;
    }
    ret->ways = LLVMGetNumSuccessors(instruction);
    return ret->ways > 1;
}

void pgo_ir_list_choices(const struct pgo_ir_unit *unit, pgo_ir_value function, pgo_ir_choices *ret) {
    ret->len = 0;
    struct pgo_ir_choice choice = {0};
    PGO_IR_FOREACH_BLOCK (block, function) {
        PGO_IR_FOREACH_INSTRUCTION (at, block) {
            if (!is_choice(at, &choice))
                continue;
            choice.instruction = at;
            choice.note = pgo_ir_get_note(unit, at);
            PGO_PUSH(*ret, choice);
        }
        choice.block++;
    }
}
