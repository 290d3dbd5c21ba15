/* pgokit-ir: the only program that links libLLVM. pgokit runs it, as ir/protocol.h describes. */
#include "ir/helper/describe.h"
#include "ir/helper/discriminators.h"
#include "ir/helper/parse.h"
#include "ir/helper/probes.h"
#include "ir/helper/read.h"

#include <stdio.h>
#include <unistd.h>

static struct pgo_error *describe(const char *path, enum pgo_ir_keys keys, struct pgo_buffer *out) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_TRY(pgo_file_init(&file, path));
    LLVMModuleRef ir;
    PGO_TRY(pgo_ir_parse(&file, &ir));
    struct pgo_ir_module module = {0};
    PGO_TRY(pgo_ir_read(&module, ir, file.path));

    bool by_probe = keys == PGO_IR_KEYS_PROBES;
    if (!by_probe && module.bodies.len && !module.has_debug_info)
        return pgo_error_advise(pgo_error_create("%s: no debug information", file.path),
                                "emit the IR with -g or -gline-tables-only, and -fdebug-info-for-profiling");
    PGO_FOREACH (body, module.bodies) {
        if (by_probe && !module.has_probes)
            pgo_ir_predict_probes(body);
        else if (!by_probe && !module.has_discriminators)
            pgo_ir_predict_discriminators(body, keys == PGO_IR_KEYS_FLOW_SENSITIVE_LINES);
    }
    pgo_ir_describe(&module, keys, out);
    return NULL;
}

static bool parse_keys(const char *word, enum pgo_ir_keys *ret) {
    static const char *const words[] = {[PGO_IR_KEYS_LINES] = PGO_IR_LINES,
                                        [PGO_IR_KEYS_FLOW_SENSITIVE_LINES] = PGO_IR_FLOW_SENSITIVE_LINES,
                                        [PGO_IR_KEYS_PROBES] = PGO_IR_PROBES};
    for (*ret = 0; *ret < G_N_ELEMENTS(words); ++*ret)
        if (strcmp(word, words[*ret]) == 0)
            return true;
    return false;
}

int main(int argc, char **argv) {
    enum pgo_ir_keys keys;
    if (argc != 4 || strcmp(argv[1], PGO_IR_DESCRIBE) != 0 || !parse_keys(argv[2], &keys)) {
        fputs("pgokit-ir reads LLVM IR for the pgokit that it was built with, and has no use of its own.\n",
              stderr);
        return PGO_IR_REFUSED;
    }

    struct pgo_buffer answer = {0};
    struct pgo_error *error = describe(argv[3], keys, &answer);
    if (error) {
        pgo_ir_send_string(&answer, error->message);
        pgo_ir_send_string(&answer, error->remedy ?: "");
    }
    if (fwrite(answer.at, 1, answer.len, stdout) != answer.len || fflush(stdout) != 0) {
        perror("cannot write the answer");
        _exit(EXIT_FAILURE);
    }
    /* Freeing the module, and LLVM's own teardown, would only keep pgokit waiting. */
    _exit(error ? PGO_IR_REFUSED : EXIT_SUCCESS);
}
