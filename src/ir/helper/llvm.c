#include "ir/helper/llvm.h"

#include <llvm-c/Support.h>

void pgo_ir_set_option(const char *option) {
    LLVMParseCommandLineOptions(2, (const char *[]){"pgokit-ir", option}, NULL);
}

LLVMTargetRef pgo_ir_load_target(const struct pgo_ir_unit *unit) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmParsers();
    LLVMTargetRef target;
    return LLVMGetTargetFromTriple(LLVMGetTarget(unit->module), &target, NULL) ? NULL : target;
}

const char *pgo_ir_name_of(LLVMValueRef value) {
    size_t len;
    const char *name = LLVMGetValueName2(value, &len);
    return len ? name : "";
}

unsigned pgo_ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool pgo_ir_function_has(LLVMValueRef function, unsigned kind) {
    return LLVMGetEnumAttributeAtIndex(function, PGO_IR_WHOLE_FUNCTION, kind);
}

bool pgo_ir_call_has(LLVMValueRef call, unsigned kind) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return LLVMGetCallSiteEnumAttribute(call, PGO_IR_WHOLE_FUNCTION, kind) ||
           (callee && pgo_ir_function_has(callee, kind));
}

const char *pgo_ir_function_setting(LLVMValueRef function, const char *key) {
    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(function, PGO_IR_WHOLE_FUNCTION, key, strlen(key));
    if (!attribute)
        return NULL;
    unsigned len;
    const char *value = LLVMGetStringAttributeValue(attribute, &len);
    return len ? value : "";
}
