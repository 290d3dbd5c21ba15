#include "cli/conflicts.h"
#include "cli/matching.h"
#include "format/reader.h"

struct request {
    struct pgo_matching matching;
    struct pgo_ranking ranking;
    char *output, *format;
    gboolean lossy;
};

static void request_deinit(struct request *request) {
    pgo_matching_deinit(&request->matching);
    g_free(request->output);
    g_free(request->format);
}

static struct pgo_error *parse(struct pgo_cli *cli, struct request *request) {
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
         "Write the profile here; it may be PROFILE", "OUT"},
        {"format", 'f', 0, G_OPTION_ARG_STRING, &request->format, "As in merge (default: that of PROFILE)",
         "FORMAT"},
        {"lossy", 0, 0, G_OPTION_ARG_NONE, &request->lossy,
         "Leave out the flags and lists that the format cannot hold", NULL},
        {"new", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->matching.targets,
         "The new code, as a binary or LLVM IR; may be repeated", "TARGET"},
        PGO_MATCHING_OPTIONS(&request->matching),
        PGO_RANKING_OPTIONS(&request->ranking),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "refresh takes one profile, and each target needs its own --new");
    PGO_TRY(pgo_cli_check_output(cli, request->output, request->matching.targets));
    PGO_TRY(pgo_cli_check_output(cli, request->output, (char *[]){request->matching.old_binary, NULL}));
    return pgo_ranking_check(&request->ranking, cli, cli->json);
}

static struct pgo_error *check_any_kept(const char *path, const struct pgo_account *account) {
    if (account->samples[PGO_FATE_UNCHANGED] || account->samples[PGO_FATE_MOVED] ||
        account->samples[PGO_FATE_RENAMED])
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: none of its samples has a place in the new code", path),
                            "name a later build of the program that was profiled, or record a new profile");
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(request_deinit) struct request request = {.matching = PGO_MATCHING_DEFAULTS};
    PGO_TRY(parse(cli, &request));
    const struct pgo_format *format = NULL;
    if (request.format)
        PGO_TRY(pgo_format_named(request.format, &format));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_TRY(pgo_profile_read(names, cli->operands[0], &cli->parallel, format ? NULL : &format, &profile));

    PGO_GUARD(pgo_refreshed_deinit) struct pgo_refreshed refreshed = {0};
    PGO_TRY(pgo_matching_run(&request.matching, cli, profile, &refreshed));
    PGO_TRY(check_any_kept(cli->operands[0], &refreshed.account));
    const struct pgo_write_options how = {.parallel = cli->parallel,
                                          .lossy = request.lossy,
                                          .md5 = refreshed.had_hashed_names &&
                                                 strcmp(pgo_format_name(format), "llvm") == 0};
    PGO_TRY(pgo_profile_write(refreshed.profile, format, &how, request.output));

    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&profile->conflicts);
    pgo_conflicts_print(&refreshed.profile->conflicts);
    if (cli->json)
        pgo_json_print(pgo_json_extend(json_pack("{so}", "output", pgo_json_text(request.output)),
                                       pgo_matching_json(&request.matching, &request.ranking, &refreshed)));
    else
        pgo_matching_print(&request.matching, &request.ranking, &refreshed,
                           strcmp(request.output, "-") == 0 ? stderr : stdout);
    return NULL;
}

const struct pgo_command pgo_refresh_command = {
    .name = "refresh",
    .usage = "PROFILE [--new TARGET]... [--old BINARY] [--old-source DIR|REV] -o OUT",
    .summary = "Repair a profile of old code, so that it fits the new",
    .examples =
        "Examples:\n"
        "  pgokit refresh app.prof --new app -o new.prof\n"
        "  pgokit refresh app.prof --old app-1.0 --old-source v1.0 -o new.prof    # no build needed\n",
    .run = run,
};
