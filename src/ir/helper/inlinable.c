#include "ir/helper/inlinable.h"

#include "ir/helper/llvm.h"

enum { INSTRUCTION_COST = 5, CALL_PENALTY = 25 };

static bool has(LLVMValueRef function, const char *attribute) {
    return pgo_ir_function_has(function, pgo_ir_attribute_kind(attribute));
}

/* The program may end up with another definition. */
static bool is_interposable(LLVMValueRef function) {
    LLVMLinkage linkage = LLVMGetLinkage(function);
    static const char flag[] = "SemanticInterposition";
    return linkage == LLVMLinkOnceAnyLinkage || linkage == LLVMWeakAnyLinkage ||
           (linkage == LLVMExternalLinkage && LLVMGetVisibility(function) == LLVMDefaultVisibility &&
            LLVMGetModuleFlag(LLVMGetGlobalParent(function), flag, strlen(flag)));
}

/* -finstrument-functions has asked for calls that a later pass adds. */
static bool awaits_hooks(LLVMValueRef function) {
    return pgo_ir_function_setting(function, "instrument-function-entry") ||
           pgo_ir_function_setting(function, "instrument-function-exit");
}

static int64_t call_cost(unsigned arguments) {
    return CALL_PENALTY + INSTRUCTION_COST * (1 + (int64_t)arguments);
}

/* Those that keep the function that has such a call from being inlined. */
struct obstacles {
    unsigned returns_twice, no_duplicate;
};

static void measure_call(LLVMValueRef function, LLVMValueRef call, struct obstacles obstacles,
                         struct pgo_ir_bulk *bulk) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    if (!callee || !LLVMGetIntrinsicID(callee)) {
        bulk->is_inlinable &= callee != function && !pgo_ir_call_has(call, obstacles.returns_twice) &&
                              !pgo_ir_call_has(call, obstacles.no_duplicate);
        bulk->cost += call_cost(LLVMGetNumArgOperands(call));
        return;
    }
    const char *name = pgo_ir_name_of(callee) + strlen("llvm.");
    bulk->is_inlinable &= !g_str_has_prefix(name, "va_start") && strcmp(name, "localescape") != 0 &&
                          strcmp(name, "icall.branch.funnel") != 0;
    bool is_free = g_str_has_prefix(name, "lifetime.") || g_str_has_prefix(name, "expect") ||
                   strcmp(name, "pseudoprobe") == 0 || strcmp(name, "assume") == 0;
    bulk->cost += is_free ? 0 : INSTRUCTION_COST;
}

static int64_t plain_cost(LLVMValueRef instruction, LLVMOpcode opcode) {
    switch (opcode) {
    case LLVMPHI:
    case LLVMAlloca:
    case LLVMRet:
    case LLVMUnreachable:
    case LLVMTrunc:
    case LLVMBitCast:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMExtractValue:
    case LLVMGetElementPtr:
        return 0;
    case LLVMBr:
    case LLVMSwitch:
        return INSTRUCTION_COST * ((int64_t)LLVMGetNumSuccessors(instruction) - 1);
    default:
        return INSTRUCTION_COST;
    }
}

static bool has_address_taken(LLVMBasicBlockRef block) {
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use; use = LLVMGetNextUse(use))
        if (!LLVMIsAInstruction(LLVMGetUser(use)))
            return true;
    return false;
}

struct pgo_ir_bulk pgo_ir_measure(pgo_ir_value function) {
    const struct obstacles obstacles = {pgo_ir_attribute_kind("returns_twice"),
                                        pgo_ir_attribute_kind("noduplicate")};
    struct pgo_ir_bulk bulk = {
        .is_inlinable = !has(function, "noinline") && !has(function, "presplitcoroutine") &&
                        !is_interposable(function) && !awaits_hooks(function) &&
                        !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)),
        .is_always_inlined = has(function, "alwaysinline"),
        .cost = -call_cost(LLVMCountParams(function)),
    };
    PGO_IR_FOREACH_BLOCK (block, function) {
        bulk.is_inlinable &= !has_address_taken(block);
        PGO_IR_FOREACH_INSTRUCTION (at, block) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
            bulk.instructions++;
            if (opcode == LLVMCall || opcode == LLVMInvoke)
                measure_call(function, at, obstacles, &bulk);
            else
                bulk.cost += plain_cost(at, opcode);
            /* In a loop, a growing stack frame would not be given back. */
            bool grows_frame = opcode == LLVMAlloca && !LLVMIsAConstantInt(LLVMGetOperand(at, 0));
            bulk.is_inlinable &= opcode != LLVMIndirectBr && opcode != LLVMCallBr && !grows_frame;
        }
    }
    return bulk;
}

/* Each is a list such as "+avx,-sse4a". */
static bool has_features(const char *offered, const char *needed) {
    if (g_strcmp0(offered, needed) == 0)
        return true;
    g_auto(GStrv) offers = g_strsplit(offered ?: "", ",", 0);
    g_auto(GStrv) needs = g_strsplit(needed ?: "", ",", 0);
    /* Calls that pass vectors are made differently where wider registers exist. */
    for (char **offer = offers; *offer; offer++)
        if ((**offer == '-' || strstr(*offer, "avx")) && !g_strv_contains((const char *const *)needs, *offer))
            return false;
    for (char **need = needs; *need; need++)
        if (**need == '+' && !g_strv_contains((const char *const *)offers, *need))
            return false;
    return true;
}

pgo_ir_value pgo_ir_personality(pgo_ir_value function) {
    return LLVMHasPersonalityFn(function) ? LLVMGetPersonalityFn(function) : NULL;
}

/* A function that implements memcpy, say, must not have its loop taken for a call to that. */
static bool keeps_builtins_off(LLVMValueRef caller, LLVMValueRef callee) {
    unsigned count = LLVMGetAttributeCountAtIndex(callee, PGO_IR_WHOLE_FUNCTION), len;
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(callee, PGO_IR_WHOLE_FUNCTION, attributes);
    for (unsigned i = 0; i < count; i++) {
        const char *key =
            LLVMIsStringAttribute(attributes[i]) ? LLVMGetStringAttributeKind(attributes[i], &len) : "";
        if (g_str_has_prefix(key, "no-builtin") && !pgo_ir_function_setting(caller, key) &&
            !pgo_ir_function_setting(caller, "no-builtins"))
            return false;
    }
    return true;
}

/* The rules of llvm/IR/Attributes.td, and those of the targets. Streaming mode is AArch64's. */
bool pgo_ir_are_compatible(pgo_ir_value caller, pgo_ir_value callee) {
    static const char *const marks[] = {"sanitize_address",
                                        "sanitize_thread",
                                        "sanitize_memory",
                                        "sanitize_hwaddress",
                                        "sanitize_memtag",
                                        "sanitize_type",
                                        "sanitize_numerical_stability",
                                        "sanitize_realtime",
                                        "sanitize_realtime_blocking",
                                        "safestack",
                                        "shadowcallstack",
                                        "noprofile",
                                        "strictfp",
                                        "null_pointer_is_valid"};
    static const char *const settings[] = {"target-cpu",
                                           "denormal-fp-math",
                                           "denormal-fp-math-f32",
                                           "sign-return-address",
                                           "sign-return-address-key",
                                           "branch-protection-pauth-lr",
                                           "aarch64_pstate_sm_enabled",
                                           "aarch64_pstate_sm_body",
                                           "aarch64_new_za",
                                           "aarch64_new_zt0"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        unsigned kind = pgo_ir_attribute_kind(marks[i]);
        if (pgo_ir_function_has(caller, kind) != pgo_ir_function_has(callee, kind))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (g_strcmp0(pgo_ir_function_setting(caller, settings[i]),
                      pgo_ir_function_setting(callee, settings[i])))
            return false;
    return !has(caller, "optnone") && keeps_builtins_off(caller, callee) &&
           g_strcmp0(LLVMGetGC(caller), LLVMGetGC(callee)) == 0 &&
           has_features(pgo_ir_function_setting(caller, "target-features"),
                        pgo_ir_function_setting(callee, "target-features"));
}

bool pgo_ir_call_admits(pgo_ir_value call, pgo_ir_value callee) {
    LLVMValueRef called = LLVMGetCalledValue(call);
    /* A call through an alias stays one: the alias may be overridden. */
    return (called == callee || !LLVMIsAConstant(called)) && pgo_ir_is_call_or_invoke(call) &&
           LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee) &&
           LLVMGetInstructionCallConv(call) == LLVMGetFunctionCallConv(callee) &&
           !LLVMGetNumOperandBundles(call) &&
           !(LLVMIsACallInst(call) && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail) &&
           !LLVMGetCallSiteEnumAttribute(call, PGO_IR_WHOLE_FUNCTION, pgo_ir_attribute_kind("noinline"));
}
