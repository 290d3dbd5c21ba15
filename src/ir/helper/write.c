/* From an LLVM module to a file, if it is valid. */
#include "base/output.h"
#include "base/text.h"
#include "ir/helper/llvm.h"
#include "ir/helper/pipeline.h"
#include "ir/helper/validate.h"

#include <llvm-c/BitWriter.h>

static LLVMValueRef module_flag(const struct pgo_ir_unit *unit, const char *name) {
    LLVMMetadataRef flag = LLVMGetModuleFlag(unit->module, name, strlen(name));
    return flag ? LLVMMetadataAsValue(unit->context, flag) : NULL;
}

/* LLVM-C writes no summary for link-time optimisation. The pass behind -ffat-lto-objects does, into a global
 * that it adds to the module, if that is for ELF. Clang's flags tell which kind the module was compiled for.
 */
static const char *summarising_pipeline(const struct pgo_ir_unit *unit) {
    const char *triple = LLVMGetTarget(unit->module);
    if (!module_flag(unit, "EnableSplitLTOUnit") ||
        LLVMGetNamedGlobal(unit->module, "llvm.embedded.module") ||
        !(strstr(triple, "-linux") || strstr(triple, "bsd") || g_str_has_suffix(triple, "-elf")))
        return NULL;
    return module_flag(unit, "ThinLTO") ? "name-anon-globals,embed-bitcode<emit-summary>"
                                        : "name-anon-globals,embed-bitcode<thinlto>";
}

static struct pgo_text text_of(const char *bytes, size_t size) {
    return (struct pgo_text){bytes, bytes + size};
}

static struct pgo_error *encode(const struct pgo_ir_unit *unit, bool as_bitcode, struct pgo_text *ret) {
    const char *pipeline = summarising_pipeline(unit);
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
    int64_t start = g_get_monotonic_time();
    pid_t validator = pgo_ir_start_validating(unit);
    struct pgo_text bytes;
    PGO_TRY(encode(
        unit, g_str_has_suffix(path, ".bc") || (unit->is_bitcode && !g_str_has_suffix(path, ".ll")), &bytes));
    PGO_TRY(pgo_ir_finish_validating(unit, validator));

    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_TRY(pgo_output_write(output, bytes.at, pgo_text_len(bytes)));
    PGO_TRY(pgo_output_commit(output));
    unit->times.writing = g_get_monotonic_time() - start;
    return NULL;
}
