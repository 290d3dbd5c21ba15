#include "ir/helper/temporaries.h"

#include <llvm-c/DebugInfo.h>

typedef struct LLVMOpaqueBuilder llvm_builder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(llvm_builder, LLVMDisposeBuilder)

typedef PGO_VECTOR(LLVMAttributeRef) attribute_list;

/* The index of a call's own attributes comes just before those of its result and its arguments. */
static bool is_index_of(LLVMValueRef call, LLVMAttributeIndex index) {
    return index != LLVMGetNumArgOperands(call) + 1;
}

static void list_attributes(LLVMValueRef call, LLVMAttributeIndex index, attribute_list *ret) {
    unsigned count = LLVMGetCallSiteAttributeCount(call, index);
    PGO_RESERVE(*ret, count);
    LLVMGetCallSiteAttributes(call, index, ret->at);
    ret->len = count;
}

static LLVMContextRef context_of(LLVMValueRef value) {
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

/* Adding an attribute takes as long as inlining five instructions, and most functions have all of these. */
static bool is_ignored_by_inlining(LLVMAttributeRef attribute) {
    static const char *const keys[] = {"target-cpu",
                                       "target-features",
                                       "tune-cpu",
                                       "frame-pointer",
                                       "no-trapping-math",
                                       "stack-protector-buffer-size",
                                       "use-sample-profile",
                                       "sample-profile-suffix-elision-policy",
                                       NULL};
    unsigned len;
    return g_strv_contains(keys, LLVMGetStringAttributeKind(attribute, &len));
}

/* Inlining combines the attributes of caller and callee, so a temporary has those of `model`. Promises such
 * as `nounwind` are about a whole function, and need not hold for one of its calls. */
static LLVMValueRef add_temporary(LLVMTypeRef type, LLVMValueRef model, bool with_promises) {
    LLVMValueRef temporary = LLVMAddFunction(LLVMGetGlobalParent(model), "", type);
    LLVMSetLinkage(temporary, LLVMInternalLinkage);
    unsigned count = LLVMGetAttributeCountAtIndex(model, PGO_IR_WHOLE_FUNCTION);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(model, PGO_IR_WHOLE_FUNCTION, attributes);
    for (unsigned i = 0; i < count; i++)
        if (LLVMIsStringAttribute(attributes[i]) ? !is_ignored_by_inlining(attributes[i])
                                                 : with_promises || LLVMGetEnumAttributeKind(attributes[i]) ==
                                                                        pgo_ir_attribute_kind("mustprogress"))
            LLVMAddAttributeAtIndex(temporary, PGO_IR_WHOLE_FUNCTION, attributes[i]);
    return temporary;
}

/* Fills the block with a call that passes on the first parameters of its function, and returns that call. */
static LLVMValueRef forward(LLVMBasicBlockRef block, LLVMTypeRef type, LLVMValueRef callee,
                            unsigned convention) {
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    g_autofree LLVMValueRef *parameters = g_new(LLVMValueRef, LLVMCountParams(function));
    LLVMGetParams(function, parameters);
    g_autoptr(llvm_builder) builder = LLVMCreateBuilderInContext(context_of(function));
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMValueRef call = LLVMBuildCall2(builder, type, callee, parameters, LLVMCountParamTypes(type), "");
    LLVMSetInstructionCallConv(call, convention);
    if (LLVMGetTypeKind(LLVMGetReturnType(type)) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(builder);
    else
        LLVMBuildRet(builder, call);
    return call;
}

static LLVMValueRef forward_like(LLVMBasicBlockRef block, LLVMValueRef model, LLVMValueRef callee) {
    LLVMValueRef call =
        forward(block, LLVMGetCalledFunctionType(model), callee, LLVMGetInstructionCallConv(model));
    PGO_LOCAL(attribute_list, attributes);
    for (LLVMAttributeIndex index = PGO_IR_WHOLE_FUNCTION; is_index_of(model, index); index++) {
        list_attributes(model, index, &attributes);
        PGO_FOREACH (attribute, attributes)
            LLVMAddCallSiteAttribute(call, index, *attribute);
    }
    return call;
}

LLVMValueRef pgo_ir_add_copy(LLVMValueRef function, LLVMAttributeRef mark) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    unsigned convention = LLVMGetFunctionCallConv(function);
    LLVMValueRef copy = add_temporary(type, function, true);
    LLVMSetFunctionCallConv(copy, convention);
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(context_of(copy), copy, "");
    LLVMAddCallSiteAttribute(forward(block, type, function, convention), PGO_IR_WHOLE_FUNCTION, mark);
    return copy;
}

LLVMValueRef pgo_ir_add_dispatcher(LLVMValueRef call) {
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    unsigned count = LLVMCountParamTypes(type);
    g_autofree LLVMTypeRef *parameters = g_new(LLVMTypeRef, count + 1);
    LLVMGetParamTypes(type, parameters);
    parameters[count] = LLVMTypeOf(LLVMGetCalledValue(call));
    LLVMValueRef dispatcher =
        add_temporary(LLVMFunctionType(LLVMGetReturnType(type), parameters, count + 1, false),
                      LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)), false);
    forward_like(LLVMAppendBasicBlockInContext(context_of(call), dispatcher, ""), call,
                 LLVMGetLastParam(dispatcher));
    return dispatcher;
}

static LLVMValueRef indirect_call_of(LLVMValueRef dispatcher) {
    return LLVMGetFirstInstruction(LLVMGetLastBasicBlock(dispatcher));
}

void pgo_ir_dispatch_first(LLVMValueRef dispatcher, LLVMValueRef target, LLVMValueRef body,
                           LLVMAttributeRef mark) {
    LLVMContextRef context = context_of(dispatcher);
    LLVMBasicBlockRef miss = LLVMGetEntryBasicBlock(dispatcher);
    LLVMBasicBlockRef hit = LLVMInsertBasicBlockInContext(context, miss, "");
    LLVMAddCallSiteAttribute(forward_like(hit, indirect_call_of(dispatcher), body), PGO_IR_WHOLE_FUNCTION,
                             mark);
    g_autoptr(llvm_builder) builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMInsertBasicBlockInContext(context, hit, ""));
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetLastParam(dispatcher), target, ""), hit,
                    miss);
}

bool pgo_ir_dispatcher_fits(LLVMValueRef dispatcher, LLVMValueRef call) {
    PGO_LOCAL(attribute_list, needed);
    PGO_LOCAL(attribute_list, present);
    for (LLVMAttributeIndex index = PGO_IR_WHOLE_FUNCTION; is_index_of(call, index); index++) {
        list_attributes(indirect_call_of(dispatcher), index, &needed);
        list_attributes(call, index, &present);
        /* Both lists are in LLVM's order. Inlining may have added to what a call itself promises. */
        uint32_t found = 0;
        PGO_FOREACH (attribute, present)
            found += found < needed.len && needed.at[found] == *attribute;
        if (found < needed.len || (index != PGO_IR_WHOLE_FUNCTION && found < present.len))
            return false;
    }
    return true;
}

LLVMValueRef pgo_ir_call_dispatcher(LLVMValueRef call, LLVMValueRef dispatcher) {
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    arguments[count] = LLVMGetCalledValue(call);
    LLVMTypeRef type = LLVMGlobalGetValueType(dispatcher);
    g_autoptr(llvm_builder) builder = LLVMCreateBuilderInContext(context_of(call));
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef replacement = LLVMIsAInvokeInst(call)
                                   ? LLVMBuildInvoke2(builder, type, dispatcher, arguments, count + 1,
                                                      LLVMGetNormalDest(call), LLVMGetUnwindDest(call), "")
                                   : LLVMBuildCall2(builder, type, dispatcher, arguments, count + 1, "");
    LLVMInstructionSetDebugLoc(replacement, LLVMInstructionGetDebugLoc(call));
    LLVMReplaceAllUsesWith(call, replacement);
    LLVMInstructionEraseFromParent(call);
    return replacement;
}
