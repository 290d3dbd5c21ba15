/* From an LLVM module to a file, if it is valid. */
#include "base/output.h"
#include "base/text.h"
#include "ir/helper/llvm.h"
#include "ir/helper/pipeline.h"
#include "ir/helper/validate.h"

#include <llvm-c/BitWriter.h>

/* Clang gives this flag to every module that has a summary for link-time optimisation. */
static const char LTO_FLAG[] = "EnableSplitLTOUnit";

static bool has_flag(const struct pgo_ir_unit *unit, const char *name) {
    return LLVMGetModuleFlag(unit->module, name, strlen(name));
}

/* LLVM-C writes no summary. The pass behind -ffat-lto-objects does, into a global that it adds to the module.
 * It ends the process on any other module than these, and needs the target to read assembly. */
static bool can_be_summarised(const struct pgo_ir_unit *unit) {
    const char *triple = LLVMGetTarget(unit->module);
    return (strstr(triple, "-linux") || strstr(triple, "bsd") || g_str_has_suffix(triple, "-elf")) &&
           !LLVMGetNamedGlobal(unit->module, "llvm.embedded.module") && pgo_ir_load_target(unit);
}

static const char *summarising_pipeline(const struct pgo_ir_unit *unit) {
    if (!has_flag(unit, LTO_FLAG) || !can_be_summarised(unit))
        return NULL;
    /* That flag is only ever there to say no. */
    return has_flag(unit, "ThinLTO") ? "name-anon-globals,embed-bitcode<emit-summary>"
                                     : "name-anon-globals,embed-bitcode<thinlto>";
}

struct pgo_error *pgo_ir_ask_for_summary(const struct pgo_ir_unit *unit) {
    if (!can_be_summarised(unit))
        return pgo_error_advise(
            pgo_error_create("%s: only a module for ELF, with no bitcode embedded, can get a ThinLTO summary",
                             unit->path),
            "leave out --thinlto, and run `clang -O2 -flto=thin -c` on the output");
    if (!has_flag(unit, LTO_FLAG))
        LLVMAddModuleFlag(unit->module, LLVMModuleFlagBehaviorError, LTO_FLAG, strlen(LTO_FLAG),
                          LLVMValueAsMetadata(LLVMConstNull(LLVMInt32TypeInContext(unit->context))));
    return NULL;
}

static struct pgo_text text_of(const char *bytes, size_t size) {
    return (struct pgo_text){bytes, bytes + size};
}

static struct pgo_error *encode(const struct pgo_ir_unit *unit, bool as_bitcode, struct pgo_text *ret) {
    const char *pipeline = as_bitcode ? summarising_pipeline(unit) : NULL;
    if (!as_bitcode) {
        const char *text = LLVMPrintModuleToString(unit->module);
        *ret = text_of(text, strlen(text));
    } else if (!pipeline) {
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(unit->module);
        *ret = text_of(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    } else {
        PGO_TRY(pgo_ir_run_passes(unit, pipeline));
        LLVMValueRef global = LLVMGetLastGlobal(unit->module);
        while (!g_str_has_prefix(pgo_ir_name_of(global), "llvm.embedded.object"))
            global = LLVMGetPreviousGlobal(global);
        size_t size;
        const char *bytes = LLVMGetAsString(LLVMGetInitializer(global), &size);
        *ret = text_of(bytes, size);
    }
    return NULL;
}

struct pgo_error *pgo_ir_write(struct pgo_ir_unit *unit, const char *path) {
    struct pgo_ir_times *times = &unit->times;
    int64_t start = g_get_monotonic_time(), verifying = times->verifying;
    struct pgo_ir_validator validator = pgo_ir_start_validating(unit);
    struct pgo_text bytes;
    PGO_TRY(encode(
        unit, g_str_has_suffix(path, ".bc") || (unit->is_bitcode && !g_str_has_suffix(path, ".ll")), &bytes));
    PGO_TRY(pgo_ir_finish_validating(unit, validator));

    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_TRY(pgo_output_write(output, bytes.at, pgo_text_len(bytes)));
    PGO_TRY(pgo_output_commit(output));
    times->writing = g_get_monotonic_time() - start - (times->verifying - verifying);
    return NULL;
}
