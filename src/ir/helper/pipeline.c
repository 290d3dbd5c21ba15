#include "ir/helper/pipeline.h"

#include "ir/helper/llvm.h"
#include "ir/helper/validate.h"

#include <llvm-c/Transforms/PassBuilder.h>

/* Passes ask it what instructions cost. NULL if the module names no target that LLVM has. */
static LLVMTargetMachineRef create_target_machine(const struct pgo_ir_unit *unit) {
    LLVMTargetRef target = pgo_ir_load_target(unit);
    if (!target)
        return NULL;
    return LLVMCreateTargetMachine(target, LLVMGetTarget(unit->module), "", "", LLVMCodeGenLevelDefault,
                                   LLVMRelocDefault, LLVMCodeModelDefault);
}

/* Frees the options. */
static struct pgo_error *run(const struct pgo_ir_unit *unit, const char *pipeline,
                             LLVMTargetMachineRef machine, LLVMPassBuilderOptionsRef options) {
    LLVMErrorRef failure = LLVMRunPasses(unit->module, pipeline, machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (failure)
        return pgo_error_advise(
            pgo_error_create("the pipeline is not valid: %s", LLVMGetErrorMessage(failure)),
            "spell it as for `opt -passes`, such as 'default<O2>'; `opt --print-passes` lists the names");
    if (unit->complaint)
        return pgo_error_advise(pgo_error_create("%s: a pass failed: %s", unit->path, unit->complaint),
                                "check that `opt -passes='%s'` runs on the module", pipeline);
    return NULL;
}

struct pgo_error *pgo_ir_run_passes(const struct pgo_ir_unit *unit, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetAAPipeline(options, "");
    return run(unit, pipeline, NULL, options);
}

struct pgo_error *pgo_ir_run_logged(const struct pgo_ir_unit *unit, const char *pipeline) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetDebugLogging(options, true);
    LLVMPassBuilderOptionsSetSLPVectorization(options, true);
    return run(unit, pipeline, create_target_machine(unit), options);
}

struct pgo_error *pgo_ir_lower_expectations(const struct pgo_ir_unit *unit) {
    PGO_IR_FOREACH_FUNCTION (function, unit)
        if (g_str_has_prefix(pgo_ir_name_of(function), "llvm.expect.") && LLVMGetFirstUse(function))
            return pgo_ir_run_passes(unit, "lower-expect");
    return NULL;
}

#define CLEAN_UP "function(lower-expect,simplifycfg,sroa,early-cse)"

struct pgo_error *pgo_ir_prepare(struct pgo_ir_unit *unit, enum pgo_ir_keys keys) {
    if (keys == PGO_IR_KEYS_FLOW_SENSITIVE_LINES)
        pgo_ir_set_option("-enable-fs-discriminator");
    PGO_TRY(pgo_ir_validate(unit));
    return run(unit,
               keys == PGO_IR_KEYS_PROBES ? "pseudo-probe," CLEAN_UP
                                          : "function(add-discriminators)," CLEAN_UP,
               create_target_machine(unit), LLVMCreatePassBuilderOptions());
}
