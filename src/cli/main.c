#include "base/heap.h"
#include "cli/help.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>

enum { STATUS_DONE, STATUS_CHECK_FAILED, STATUS_ERROR };

static const struct pgo_command *const commands[] = {
    &pgo_record_command,
    &pgo_gen_command,
    &pgo_merge_command,
    &pgo_show_command,
    &pgo_diff_command,
    &pgo_check_command,
    &pgo_report_command,
    &pgo_refresh_command,
    &pgo_annotate_command,
    &pgo_inject_command,
    &pgo_verify_command,
    &pgo_flags_command,
    NULL,
};

static struct pgo_error *run_command(struct pgo_cli *cli) {
    const char *word = cli->arguments[0];
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            cli->command = commands[i];
            return cli->command->run(cli);
        }
    }
    return pgo_error_advise(pgo_error_create("there is no command `%s`", word),
                            "`pgokit --help` lists them%s",
                            word[0] == '-' ? "; options go after the command" : "");
}

static struct pgo_error *dispatch(struct pgo_cli *cli) {
    char **words = cli->arguments;
    if (strcmp(words[0], "--version") == 0) {
        puts("pgokit " PGOKIT_VERSION);
        return NULL;
    }
    if (!g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0]))
        return run_command(cli);
    if (!words[1]) {
        pgo_help_program(commands, stdout);
        return NULL;
    }
    /* `pgokit help gen` is `pgokit gen --help`. */
    words[0] = words[1];
    words[1] = "--help";
    return run_command(cli);
}

/* Unlike SIG_IGN, a handler does not pass to a recorded program. */
static void do_nothing(G_GNUC_UNUSED int signal_number) {}

int main(int argc, char **argv) {
    if (argc < 2) {
        pgo_help_program(commands, stderr);
        return STATUS_ERROR;
    }
    pgo_heap_keep_freed_memory();
    /* Only the character set: numbers read and print the same everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A limit on file size should be an error that we can clean up after. */
    if (signal(SIGXFSZ, SIG_IGN) != SIG_IGN)
        signal(SIGXFSZ, do_nothing);

    struct pgo_cli cli = {.arguments = argv + 1};
    struct pgo_error *error = dispatch(&cli);
    pgo_cli_deinit(&cli);
    error = error ?: pgo_cli_flush();
    if (!error)
        return cli.check_failed ? STATUS_CHECK_FAILED : STATUS_DONE;

    fprintf(stderr, "pgokit: error: %s\n", error->message);
    if (error->remedy)
        fprintf(stderr, "pgokit: remedy: %s\n", error->remedy);
    pgo_error_destroy(error);
    return STATUS_ERROR;
}
