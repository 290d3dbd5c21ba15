/* pgokit-ir: the only program that links libLLVM. pgokit runs it, as ir/protocol.h describes. */
#include "base/heap.h"
#include "cli/ir_jobs.h"
#include "ir/helper/serve.h"
#include "ir/protocol.h"

#include <locale.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct pgo_error *serve(int argc, char **argv, struct pgo_cli *cli) {
    static const struct pgo_ir_jobs jobs = {pgo_annotate, pgo_inject, pgo_verify};
    static const struct pgo_command *const commands[] = {&pgo_annotate_command, &pgo_inject_command,
                                                         &pgo_verify_command};
    if (argc == 4 && strcmp(argv[1], PGO_IR_DESCRIBE) == 0)
        return pgo_ir_serve_description(argv[2], argv[3]);
    if (argc == 3 && strcmp(argv[1], PGO_IR_VALIDATE) == 0)
        return pgo_ir_serve_validation(argv[2]);
    for (size_t i = 0; argc > 2 && strcmp(argv[1], PGO_IR_RUN) == 0 && i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(argv[2], commands[i]->name) == 0) {
            *cli = (struct pgo_cli){.command = commands[i], .arguments = argv + 2, .ir_jobs = &jobs};
            return cli->command->run(cli);
        }
    }
    fputs("pgokit-ir handles LLVM IR for the pgokit that it was built with, and has no use of its own.\n",
          stderr);
    _exit(PGO_IR_REFUSED);
}

int main(int argc, char **argv) {
    /* A pgokit that is killed must not have its output appear afterwards. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pgo_heap_keep_freed_memory();
    setlocale(LC_CTYPE, "C.UTF-8");
    struct pgo_cli cli = {0};
    struct pgo_error *error = serve(argc, argv, &cli) ?: pgo_cli_flush();
    if (error) {
        struct pgo_buffer refusal = {0};
        pgo_buffer_string(&refusal, PGO_IR_REFUSAL_MARK);
        pgo_ir_send_string(&refusal, error->message);
        pgo_ir_send_string(&refusal, error->remedy ?: "");
        fwrite(refusal.at, 1, refusal.len, stderr);
        _exit(PGO_IR_REFUSED);
    }
    /* Freeing the module, and LLVM's own teardown, would only keep pgokit waiting. */
    _exit(cli.check_failed ? PGO_IR_CHECK_FAILED : EXIT_SUCCESS);
}
