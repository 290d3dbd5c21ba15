/* From a file to an LLVM module. */
#include "base/text.h"
#include "ir/helper/llvm.h"
#include "ir/ir.h"
#include "ir/protocol.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/IRReader.h>

/* Without a handler, LLVM would print the error and exit. */
static void keep_first_error(LLVMDiagnosticInfoRef diagnostic, void *context) {
    struct pgo_ir_unit *unit = context;
    if (!unit->complaint && LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        unit->complaint = LLVMGetDiagInfoDescription(diagnostic);
}

static struct pgo_error *bitcode_error(const struct pgo_file *file, const char *cause) {
    struct pgo_text rest = {cause, cause + strlen(cause)};
    uint64_t version;
    if (pgo_text_skip_past(&rest, "Producer: 'LLVM") && pgo_text_decimal(&rest, &version) &&
        version > PGO_IR_LLVM_VERSION)
        return pgo_error_advise(pgo_error_create("%s: the bitcode is too new: %s", file->path, cause),
                                "emit it with a compiler built on LLVM %d or older", PGO_IR_LLVM_VERSION);
    if (strcmp(cause, "Expected a single module") == 0)
        return pgo_error_advise(
            pgo_error_create("%s: the bitcode holds no module, or several", file->path),
            "emit it again, without -fsplit-lto-unit or with -Xclang -disable-llvm-passes");
    return pgo_error_advise(
        pgo_error_create("%s: the bitcode is cut short or damaged: %s", file->path, cause), "emit it again");
}

static struct pgo_error *parse_bitcode(const struct pgo_file *file, struct pgo_ir_unit *unit) {
    LLVMMemoryBufferRef bytes =
        LLVMCreateMemoryBufferWithMemoryRange((const char *)file->bytes, file->size, file->path, false);
    bool failed = LLVMParseBitcodeInContext2(unit->context, bytes, &unit->module);
    LLVMDisposeMemoryBuffer(bytes);
    return failed ? bitcode_error(file, unit->complaint ?: "LLVM gives no reason") : NULL;
}

static struct pgo_error *parse_text(struct pgo_text text, struct pgo_ir_unit *unit) {
    /* The lexer needs a NUL at the end, which the copy has. */
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(text.at, pgo_text_len(text), unit->path);
    g_autoptr(llvm_message) cause = NULL;
    bool failed = LLVMParseIRInContext2(unit->context, copy, &unit->module, &cause);
    LLVMDisposeMemoryBuffer(copy);
    if (!failed)
        return NULL;

    /* The parser says "PATH:LINE:COLUMN: error: WHAT", and goes on to quote the IR. */
    g_autoptr(GString) message = g_string_new_len(cause, (gssize)strcspn(cause, "\n"));
    g_string_replace(message, ": error: ", ": ", 1);
    return pgo_error_advise(pgo_error_create("%s", message->str), PGO_IR_CORRECT_IT);
}

struct pgo_error *pgo_ir_parse(struct pgo_ir_unit *unit, const char *path, enum pgo_ir_purpose purpose) {
    int64_t start = g_get_monotonic_time();
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    PGO_TRY(pgo_file_init(&file, path));
    struct pgo_text text;
    PGO_TRY(pgo_text_of_file(&file, &text));
    if (!pgo_is_ir(&file))
        return pgo_error_advise(
            pgo_error_create("%s: %s", file.path, file.size ? "not LLVM IR" : "the file is empty"),
            "name bitcode or text from `clang -emit-llvm` or `rustc --emit=llvm-bc`");

    /* The upgrade verifies the whole module, which is a large part of the cost of reading it. */
    pgo_ir_set_option("-disable-auto-upgrade-debug-info");
    *unit = (struct pgo_ir_unit){.context = LLVMContextCreate(),
                                 .path = g_strdup(file.path),
                                 .size = file.size,
                                 .is_bitcode = pgo_is_bitcode(&file)};
    unit->prof_kind = LLVMGetMDKindIDInContext(unit->context, "prof", strlen("prof"));
    LLVMContextSetDiagnosticHandler(unit->context, keep_first_error, unit);
    LLVMContextSetDiscardValueNames(unit->context, unit->is_bitcode && purpose == PGO_IR_TO_READ);
    PGO_TRY(unit->is_bitcode ? parse_bitcode(&file, unit) : parse_text(text, unit));
    unit->times = (struct pgo_ir_times){start, .reading = g_get_monotonic_time() - start};
    return NULL;
}
