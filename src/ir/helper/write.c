/* From an LLVM module to a file, if it is valid. */
#include "base/output.h"
#include "ir/helper/llvm.h"
#include "ir/protocol.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <sys/wait.h>
#include <unistd.h>

struct pgo_error *pgo_ir_validate(struct pgo_ir_unit *unit) {
    int64_t start = g_get_monotonic_time();
    g_autoptr(llvm_message) cause = NULL;
    bool is_invalid = LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &cause);
    unit->times.verifying += g_get_monotonic_time() - start;
    if (!is_invalid)
        return NULL;
    /* The verifier goes on to quote the IR. */
    return pgo_error_advise(
        pgo_error_create("%s: invalid IR: %.*s", unit->path, (int)strcspn(cause, "\n"), cause),
        PGO_IR_CORRECT_IT);
}

/* Verifying takes as long as writing, and LLVM allows only one thread on a module. A child has its own. */
static pid_t start_validating(const struct pgo_ir_unit *unit) {
    pid_t child = fork();
    if (child == 0)
        _exit(LLVMVerifyModule(unit->module, LLVMReturnStatusAction, NULL));
    return child;
}

static struct pgo_error *finish_validating(struct pgo_ir_unit *unit, pid_t child) {
    int status;
    bool is_valid = child > 0 && waitpid(child, &status, 0) == child && status == 0;
    return is_valid ? NULL : pgo_ir_validate(unit);
}

struct pgo_error *pgo_ir_write(struct pgo_ir_unit *unit, const char *path) {
    int64_t start = g_get_monotonic_time();
    pid_t validator = start_validating(unit);
    const char *bytes;
    size_t size;
    if (g_str_has_suffix(path, ".bc") || (unit->is_bitcode && !g_str_has_suffix(path, ".ll"))) {
        LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(unit->module);
        bytes = LLVMGetBufferStart(bitcode);
        size = LLVMGetBufferSize(bitcode);
    } else {
        bytes = LLVMPrintModuleToString(unit->module);
        size = strlen(bytes);
    }
    PGO_TRY(finish_validating(unit, validator));

    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_TRY(pgo_output_write(output, bytes, size));
    PGO_TRY(pgo_output_commit(output));
    unit->times.writing = g_get_monotonic_time() - start;
    return NULL;
}
