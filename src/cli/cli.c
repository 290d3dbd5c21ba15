#include "cli/cli.h"

#include "base/output.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/meter.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

void pgo_cli_deinit(struct pgo_cli *cli) {
    pgo_cli_end_progress(cli);
    g_clear_pointer(&cli->respelt, g_strfreev);
    g_clear_pointer(&cli->operands, g_strfreev);
}

struct pgo_error *pgo_cli_parse(struct pgo_cli *cli, const GOptionEntry *options) {
    int threads = 0;
    gboolean wants_help = false;
    const GOptionEntry common[] = {
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &threads, "Use N threads (default: one per core)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Report as JSON on standard output", NULL},
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Print this help", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli->operands, NULL, NULL},
        {0},
    };
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_option_context_set_help_enabled(parser, false);
    g_option_context_set_strict_posix(parser, cli->command->runs_a_command);
    g_option_context_add_main_entries(parser, options, NULL);
    g_option_context_add_main_entries(parser, common, NULL);

    /* A file of arguments may be a pipe, which pgokit-ir could not read again. */
    PGO_TRY(pgo_arguments_respell(cli->arguments, options, cli->command->runs_a_command, &cli->respelt));
    cli->arguments = cli->respelt;
    g_auto(GStrv) arguments = g_strdupv(cli->arguments);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(parser, &arguments, &failure))
        return pgo_cli_misuse(cli, "%s", failure->message);
    if (wants_help) {
        pgo_help_command(cli->command, (const GOptionEntry *[]){options, common, NULL});
        PGO_TRY(pgo_cli_flush());
        exit(EXIT_SUCCESS);
    }
    if (threads < 0 || threads > PGO_MAX_THREADS)
        return pgo_cli_misuse(cli, "-j takes 1 to %d threads, or 0 for one per core", PGO_MAX_THREADS);

    cli->operand_count = cli->operands ? g_strv_length(cli->operands) : 0;
    cli->parallel.threads = threads;
    if (isatty(STDERR_FILENO)) {
        cli->parallel.progress = pgo_meter_update;
        cli->parallel.progress_context = cli->meter = pgo_meter_create();
    }
    return NULL;
}

struct pgo_error *pgo_cli_number(const struct pgo_cli *cli, const char *option, const char *text,
                                 uint64_t min, uint64_t max, uint64_t *ret) {
    if (!text || g_ascii_string_to_unsigned(text, 10, min, max, ret, NULL))
        return NULL;
    if (max == UINT64_MAX)
        return pgo_cli_misuse(cli, "--%s takes a whole number from %" PRIu64 ", not `%s`", option, min, text);
    return pgo_cli_misuse(cli, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`", option,
                          min, max, text);
}

struct pgo_error *pgo_cli_misuse(const struct pgo_cli *cli, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pgo_error_advise(pgo_error_create("%s", cause), "run `pgokit %s %s`; --help lists the options",
                            cli->command->name, cli->command->usage);
}

struct pgo_error *pgo_cli_check_output(const struct pgo_cli *cli, const char *output, char *const *inputs) {
    if (!output)
        return pgo_cli_misuse(cli, "no output given: -o names the file to write");
    if (cli->json && strcmp(output, "-") == 0)
        return pgo_cli_misuse(cli, "--json and `-o -` cannot both have standard output");
    return pgo_output_spare(output, (const char *const *)inputs);
}

void pgo_cli_end_progress(struct pgo_cli *cli) {
    cli->parallel.progress = NULL;
    g_clear_pointer(&cli->meter, pgo_meter_destroy);
}

struct pgo_error *pgo_cli_flush(void) {
    return fflush(stdout) != 0 || ferror(stdout) ? pgo_error_from_errno("standard output", "write") : NULL;
}
