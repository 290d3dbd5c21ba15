#include "cli/ir_jobs.h"

static struct pgo_error *run(struct pgo_cli *cli) {
    g_autofree char *output = NULL;
    g_autofree char *entry_count = NULL;
    gboolean time = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write the module here: as text if it ends in .ll",
         "OUT"},
        {"entry-count", 0, 0, G_OPTION_ARG_STRING, &entry_count,
         "For functions that have none (default: " G_STRINGIFY(PGO_DEFAULT_ENTRY_COUNT) ")", "N"},
        PGO_TIME_OPTION(&time),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "inject takes one module");
    PGO_TRY(pgo_cli_check_output(cli, output, NULL));
    struct pgo_inject_options job = {cli->operands[0], output, PGO_DEFAULT_ENTRY_COUNT};
    PGO_TRY(pgo_cli_number(cli, "entry-count", entry_count, 0, INT64_MAX, &job.entry_count));
    if (!cli->ir_jobs)
        return pgo_cli_delegate(cli);

    struct pgo_injected tally;
    PGO_TRY(cli->ir_jobs->inject(&job, &tally));
    if (cli->json)
        pgo_json_print(json_pack("{sosososo}", "output", pgo_json_text(output), "functions",
                                 pgo_json_count(tally.functions), "branches", pgo_json_count(tally.branches),
                                 "selects", pgo_json_count(tally.selects)));
    else
        fprintf(strcmp(output, "-") == 0 ? stderr : stdout,
                "Gave weights to %s branch%s and %s select%s, and an entry count to %s function%s.\n",
                pgo_grouped(tally.branches).text, tally.branches == 1 ? "" : "es",
                pgo_grouped(tally.selects).text, pgo_plural(tally.selects), pgo_grouped(tally.functions).text,
                pgo_plural(tally.functions));
    if (time)
        pgo_print_times(tally.times);
    return NULL;
}

const struct pgo_command pgo_inject_command = {
    .name = "inject",
    .usage = "MODULE -o OUT",
    .summary = "Give estimated weights to the branches of LLVM IR that have none",
    .examples = "Example:\n"
                "  pgokit inject app.bc -o weighted.bc\n",
    .run = run,
};
