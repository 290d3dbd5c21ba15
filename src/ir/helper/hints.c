/* The signs that Ball and Larus describe in "Branch prediction for free" (1993), read as LLVM reads them. */
#include "ir/helper/hints.h"

#include "ir/helper/llvm.h"

struct attribute_kinds {
    unsigned cold, no_return;
};

static enum pgo_ir_omen find_omen(LLVMValueRef terminator, struct attribute_kinds kinds) {
    bool is_dead_end = LLVMGetInstructionOpcode(terminator) == LLVMUnreachable;
    enum pgo_ir_omen omen = PGO_IR_NO_OMEN;
    PGO_IR_FOREACH_INSTRUCTION (at, LLVMGetInstructionParent(terminator)) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
        if (opcode == LLVMLandingPad || opcode == LLVMCatchPad || opcode == LLVMCleanupPad ||
            opcode == LLVMCatchSwitch)
            omen = PGO_IR_HANDLES_EXCEPTION;
        else if (opcode == LLVMCall && is_dead_end && pgo_ir_call_has(at, kinds.no_return))
            return PGO_IR_NEVER_RETURNS;
        else if (opcode == LLVMCall && !omen && pgo_ir_call_has(at, kinds.cold))
            omen = PGO_IR_CALLS_COLD_CODE;
    }
    return is_dead_end ? PGO_IR_IS_UNREACHABLE : omen;
}

/* Tests */

/* NULL unless it is an integer constant of at most 64 bits. */
static LLVMValueRef small_constant(LLVMValueRef value) {
    return LLVMIsAConstantInt(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
                   LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64
               ? value
               : NULL;
}

static bool is_single_bit(LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionOpcode(value) != LLVMAnd)
        return false;
    LLVMValueRef mask = small_constant(LLVMGetOperand(value, 1));
    return mask && __builtin_popcountll(LLVMConstIntGetZExtValue(mask)) == 1;
}

/* Its sign is as likely one way as the other. */
static bool is_ordering(LLVMValueRef value) {
    static const char *const functions[] = {"strcmp", "strncmp", "strcasecmp", "strncasecmp",
                                            "memcmp", "bcmp",    NULL};
    return LLVMIsACallInst(value) && g_strv_contains(functions, pgo_ir_name_of(LLVMGetCalledValue(value)));
}

static bool tests_special_case(LLVMValueRef subject, LLVMIntPredicate predicate, LLVMValueRef limit) {
    bool is_equality = predicate == LLVMIntEQ || predicate == LLVMIntNE;
    if (LLVMGetTypeKind(LLVMTypeOf(subject)) == LLVMPointerTypeKind)
        return is_equality;
    if (!LLVMIsAConstantInt(limit) || is_single_bit(subject))
        return false;
    if (is_ordering(subject))
        return is_equality;
    if (LLVMIsNull(limit))
        return is_equality || predicate == LLVMIntSLT || predicate == LLVMIntSGT;
    if (limit == LLVMConstInt(LLVMTypeOf(limit), 1, false))
        return predicate == LLVMIntSLT;
    return limit == LLVMConstAllOnes(LLVMTypeOf(limit)) && (is_equality || predicate == LLVMIntSGT);
}

static void classify_integer_test(LLVMValueRef test, struct pgo_ir_hints *hints) {
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
    if (tests_special_case(LLVMGetOperand(test, 0), predicate, LLVMGetOperand(test, 1)))
        hints->test = PGO_IR_TESTS_SPECIAL_CASE;
    hints->is_negated = predicate == LLVMIntNE || predicate == LLVMIntSGT;
}

static void classify_real_test(LLVMValueRef test, struct pgo_ir_hints *hints) {
    LLVMRealPredicate predicate = LLVMGetFCmpPredicate(test);
    if (predicate == LLVMRealUNO || predicate == LLVMRealORD)
        hints->test = PGO_IR_TESTS_NAN;
    else if (predicate == LLVMRealUEQ || predicate == LLVMRealUNE || predicate == LLVMRealOEQ ||
             predicate == LLVMRealONE)
        hints->test = PGO_IR_TESTS_SPECIAL_CASE;
    /* LLVM expects `oeq` to hold. Injected weights must not change what its passes would have assumed. */
    hints->is_negated = predicate != LLVMRealUNO && predicate != LLVMRealUEQ;
}

/* Finds the likes of `if (++n == 100) n = 0;` in a loop, by folding the test for each constant that reaches
 * it.
 */

enum { MAX_STEPS = 4, MAX_PHIS = 32, MAX_INCOMING = 256 };

/* A test of a phi, to which binary operators with constants have been applied. */
struct chain {
    LLVMValueRef test, steps[MAX_STEPS]; /* the last step comes first in the code */
    uint32_t step_count;
};

static LLVMValueRef fold(const struct chain *chain, LLVMValueRef constant) {
    LLVMBuilderRef folder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(constant)));
    for (uint32_t i = chain->step_count; i-- && LLVMIsAConstantInt(constant);)
        constant = LLVMBuildBinOp(folder, LLVMGetInstructionOpcode(chain->steps[i]), constant,
                                  LLVMGetOperand(chain->steps[i], 1), "");
    LLVMValueRef outcome = LLVMIsAConstantInt(constant)
                               ? LLVMBuildICmp(folder, LLVMGetICmpPredicate(chain->test), constant,
                                               LLVMGetOperand(chain->test, 1), "")
                               : NULL;
    LLVMDisposeBuilder(folder);
    return LLVMIsAConstantInt(outcome);
}

static void find_self_defeat(LLVMValueRef branch, LLVMValueRef test, struct pgo_ir_hints *hints) {
    struct chain chain = {.test = test};
    LLVMValueRef subject = LLVMGetOperand(test, 0);
    while (chain.step_count < MAX_STEPS && LLVMIsABinaryOperator(subject) &&
           LLVMIsAConstantInt(LLVMGetOperand(subject, 1))) {
        chain.steps[chain.step_count++] = subject;
        subject = LLVMGetOperand(subject, 0);
    }
    if (!LLVMIsAPHINode(subject) || !LLVMIsAConstantInt(LLVMGetOperand(test, 1)))
        return;
    LLVMValueRef phis[MAX_PHIS] = {subject};
    for (uint32_t done = 0, count = 1; done < count; done++) {
        for (unsigned i = 0; i < MIN(LLVMCountIncoming(phis[done]), MAX_INCOMING); i++) {
            LLVMValueRef value = LLVMGetIncomingValue(phis[done], i);
            uint32_t seen = 0;
            while (seen < count && phis[seen] != value)
                seen++;
            if (LLVMIsAPHINode(value) && seen == count && count < MAX_PHIS)
                phis[count++] = value;
            for (unsigned way = 0; way < 2 && LLVMIsAConstantInt(value); way++) {
                LLVMValueRef outcome = LLVMGetIncomingBlock(phis[done], i) == LLVMGetSuccessor(branch, way)
                                           ? fold(&chain, value)
                                           : NULL;
                hints->defeats_itself[way] |= outcome && LLVMConstIntGetZExtValue(outcome) == way;
            }
        }
    }
}

struct pgo_ir_hints *pgo_ir_find_hints(const struct pgo_ir_graph *graph) {
    const struct attribute_kinds kinds = {pgo_ir_attribute_kind("cold"), pgo_ir_attribute_kind("noreturn")};
    struct pgo_ir_hints *all = g_new0(struct pgo_ir_hints, graph->terminators.len);
    for (uint32_t block = 0; block < graph->terminators.len; block++) {
        LLVMValueRef terminator = graph->terminators.at[block];
        all[block].omen = find_omen(terminator, kinds);
        if (!LLVMIsABranchInst(terminator) || !LLVMIsConditional(terminator))
            continue;
        LLVMValueRef test = LLVMGetCondition(terminator);
        if (LLVMIsAICmpInst(test)) {
            classify_integer_test(test, &all[block]);
            find_self_defeat(terminator, test, &all[block]);
        } else if (LLVMIsAFCmpInst(test)) {
            classify_real_test(test, &all[block]);
        }
    }
    return all;
}
