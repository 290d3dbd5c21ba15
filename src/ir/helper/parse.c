#include "ir/helper/parse.h"

#include "base/text.h"
#include "ir/ir.h"
#include "ir/protocol.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>

typedef char llvm_message;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(llvm_message, LLVMDisposeMessage)

/* Without a handler, LLVM would print the error and exit. */
static void keep_first_error(LLVMDiagnosticInfoRef diagnostic, void *context) {
    char **kept = context;
    if (!*kept && LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        *kept = LLVMGetDiagInfoDescription(diagnostic);
}

static struct pgo_error *bitcode_error(const struct pgo_file *file, const char *cause) {
    struct pgo_text rest = {cause, cause + strlen(cause)};
    uint64_t version;
    if (pgo_text_skip_past(&rest, "Producer: 'LLVM") && pgo_text_decimal(&rest, &version) &&
        version > PGO_IR_LLVM_VERSION)
        return pgo_error_advise(pgo_error_create("%s: the bitcode is too new: %s", file->path, cause),
                                "emit it with a compiler built on LLVM %d or older", PGO_IR_LLVM_VERSION);
    return pgo_error_advise(
        pgo_error_create("%s: the bitcode is cut short or damaged: %s", file->path, cause), "emit it again");
}

static struct pgo_error *parse_bitcode(const struct pgo_file *file, LLVMContextRef context,
                                       LLVMModuleRef *ret) {
    LLVMMemoryBufferRef bytes =
        LLVMCreateMemoryBufferWithMemoryRange((const char *)file->bytes, file->size, file->path, false);
    g_autoptr(llvm_message) cause = NULL;
    LLVMContextSetDiagnosticHandler(context, keep_first_error, &cause);
    LLVMContextSetDiscardValueNames(context, true);
    bool failed = LLVMParseBitcodeInContext2(context, bytes, ret);
    LLVMContextSetDiagnosticHandler(context, NULL, NULL);
    LLVMDisposeMemoryBuffer(bytes);
    return failed ? bitcode_error(file, cause ?: "LLVM gives no reason") : NULL;
}

static struct pgo_error *parse_text(const struct pgo_file *file, struct pgo_text text, LLVMContextRef context,
                                    LLVMModuleRef *ret) {
    /* The lexer needs a NUL at the end, which the copy has. */
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(text.at, pgo_text_len(text), file->path);
    g_autoptr(llvm_message) cause = NULL;
    bool failed = LLVMParseIRInContext2(context, copy, ret, &cause);
    LLVMDisposeMemoryBuffer(copy);
    if (!failed && !LLVMVerifyModule(*ret, LLVMReturnStatusAction, &cause))
        return NULL;

    /* The parser says "PATH:LINE:COLUMN: error: WHAT". Both it and the verifier go on to quote the IR. */
    cause[strcspn(cause, "\n")] = '\0';
    g_autoptr(GString) message = g_string_new(cause);
    if (failed)
        g_string_replace(message, ": error: ", ": ", 1);
    else
        g_string_printf(message, "%s: invalid IR: %s", file->path, cause);
    return pgo_error_advise(pgo_error_create("%s", message->str),
                            "correct it, or emit it again with a compiler built on LLVM %d or older",
                            PGO_IR_LLVM_VERSION);
}

struct pgo_error *pgo_ir_parse(const struct pgo_file *file, LLVMModuleRef *ret) {
    struct pgo_text text;
    PGO_TRY(pgo_text_of_file(file, &text));
    if (!pgo_is_ir(file))
        return pgo_error_advise(
            pgo_error_create("%s: %s", file->path, file->size ? "not LLVM IR" : "the file is empty"),
            "name bitcode or text from `clang -emit-llvm` or `rustc --emit=llvm-bc`");

    /* The upgrade verifies the whole module, which is a large part of the cost of reading it. */
    const char *options[] = {"pgokit-ir", "-disable-auto-upgrade-debug-info"};
    LLVMParseCommandLineOptions(G_N_ELEMENTS(options), options, NULL);
    LLVMContextRef context = LLVMContextCreate();
    return pgo_is_bitcode(file) ? parse_bitcode(file, context, ret) : parse_text(file, text, context, ret);
}
