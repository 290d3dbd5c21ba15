#include "ir/helper/functions.h"

#include "ir/helper/llvm.h"

void pgo_ir_list_definitions(const struct pgo_ir_unit *unit, pgo_ir_values *ret) {
    PGO_IR_FOREACH_FUNCTION (function, unit)
        if (LLVMGetFirstBasicBlock(function))
            PGO_PUSH(*ret, function);
}

pgo_ir_value pgo_ir_find_definition(const struct pgo_ir_unit *unit, const char *symbol, size_t len) {
    LLVMValueRef function = LLVMGetNamedFunctionWithLength(unit->module, symbol, len);
    return function && LLVMGetFirstBasicBlock(function) ? function : NULL;
}

const char *pgo_ir_symbol(pgo_ir_value function) {
    return pgo_ir_name_of(function);
}

static void add_listed(const struct pgo_ir_unit *unit, const char *name, GHashTable *functions) {
    enum { PRIORITY, FUNCTION };
    LLVMValueRef global = LLVMGetNamedGlobal(unit->module, name);
    LLVMValueRef list = global ? LLVMIsAConstantArray(LLVMGetInitializer(global)) : NULL;
    for (int i = 0; list && i < LLVMGetNumOperands(list); i++) {
        LLVMValueRef entry = LLVMGetOperand(list, i);
        if (LLVMGetNumOperands(entry) <= FUNCTION)
            continue;
        LLVMValueRef function = LLVMGetOperand(entry, FUNCTION);
        while (LLVMIsAConstantExpr(function) && LLVMGetConstOpcode(function) == LLVMAddrSpaceCast)
            function = LLVMGetOperand(function, 0);
        g_hash_table_add(functions, function);
    }
}

GHashTable *pgo_ir_list_constructors(const struct pgo_ir_unit *unit) {
    GHashTable *functions = g_hash_table_new(NULL, NULL);
    add_listed(unit, "llvm.global_ctors", functions);
    add_listed(unit, "llvm.global_dtors", functions);
    return functions;
}

static bool is_assembly_or_probe(LLVMValueRef instruction) {
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return callee && (LLVMIsAInlineAsm(callee) || strcmp(pgo_ir_name_of(callee), "llvm.pseudoprobe") == 0);
}

bool pgo_ir_is_assembly(pgo_ir_value function) {
    if (!pgo_ir_function_has(function, pgo_ir_attribute_kind("naked")))
        return false;
    PGO_IR_FOREACH_BLOCK (block, function)
        PGO_IR_FOREACH_INSTRUCTION (at, block)
            if (LLVMGetNextInstruction(at) && !is_assembly_or_probe(at))
                return false;
    return true;
}

bool pgo_ir_trusts_samples(pgo_ir_value function) {
    return pgo_ir_function_setting(function, "profile-sample-accurate");
}

bool pgo_ir_sheds_suffixes(pgo_ir_value function) {
    const char *policy = pgo_ir_function_setting(function, "sample-profile-suffix-elision-policy");
    return !policy || !*policy || strcmp(policy, "all") == 0;
}

struct pgo_ir_place pgo_ir_place_of(pgo_ir_value value, struct pgo_names *names) {
    enum { MAX_STEPS = 16 };
    bool is_borrowed = !LLVMGetDebugLocLine(value);
    for (int steps = 0; LLVMIsAInstruction(value) && !LLVMGetDebugLocLine(value); steps++) {
        LLVMValueRef previous = steps < MAX_STEPS ? LLVMGetPreviousInstruction(value) : NULL;
        value = previous ?: LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
    }
    unsigned len = 0;
    const char *file = LLVMGetDebugLocFilename(value, &len);
    return (struct pgo_ir_place){len ? pgo_names_intern(names, file, len) : NULL, LLVMGetDebugLocLine(value),
                                 LLVMGetDebugLocColumn(value), is_borrowed};
}
