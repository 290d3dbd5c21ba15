#include "refresh/bolt/refresh.h"
#include "cli/conflicts.h"
#include "cli/matching.h"
#include "cli/operand.h"
#include "format/bolt.h"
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
        PGO_LLVM_STALENESS_OPTION(&request->matching),
        PGO_RANKING_OPTIONS(&request->ranking),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "refresh takes one profile, and each target needs its own --new");
    PGO_TRY(pgo_cli_check_output(cli, request->output, NULL));
    const struct pgo_evidence evidence = pgo_matching_evidence(&request->matching);
    PGO_TRY(pgo_evidence_check_output(&evidence, request->output));
    return pgo_ranking_check(&request->ranking, cli, cli->json);
}

static FILE *report_stream(const struct request *request) {
    return strcmp(request->output, "-") == 0 ? stderr : stdout;
}

static json_t *json_report(const struct request *request, const struct pgo_refreshed *refreshed) {
    return pgo_json_extend(json_pack("{so}", "output", pgo_json_text(request->output)),
                           pgo_matching_json(&request->matching, &request->ranking, refreshed));
}

static void print_left_out(uint64_t records, const char *reason) {
    if (records)
        fprintf(stderr, "pgokit: left out %s record%s: %s\n", pgo_grouped(records).text, pgo_plural(records),
                reason);
}

static struct pgo_error *refresh_samples(struct pgo_cli *cli, const struct request *request,
                                         struct pgo_operand *input, const struct pgo_format *format) {
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_TRY(pgo_profile_read_file(input->names, &input->file, &cli->parallel, NULL, &profile));
    pgo_operand_deinit(input);
    PGO_GUARD(pgo_refreshed_deinit) struct pgo_refreshed refreshed = {0};
    PGO_TRY(pgo_matching_run(&request->matching, cli, profile, &refreshed));
    struct pgo_write_report written = {0};
    const struct pgo_write_options how = {cli->parallel, .report = &written, .lossy = request->lossy};
    PGO_TRY(pgo_refreshed_write(&refreshed, cli->operands[0], format, how, request->output));

    pgo_cli_end_progress(cli);
    print_left_out(written.namesakes.functions, "GCC before 16 cannot tell functions of one name apart");
    pgo_conflicts_print(&profile->conflicts);
    pgo_conflicts_print(&refreshed.profile->conflicts);
    if (cli->json)
        pgo_json_print(json_report(request, &refreshed));
    else
        pgo_matching_print(&request->matching, &request->ranking, &refreshed, report_stream(request));
    return NULL;
}

static void report_bolt(const struct pgo_cli *cli, const struct request *request,
                        const struct pgo_bolt_refreshed *refreshed) {
    if (cli->json) {
        pgo_json_print(
            pgo_json_extend(json_report(request, &refreshed->fates),
                            json_pack("{sb so so s{so so}}", "used_lines", refreshed->used_lines,
                                      "new_samples", pgo_json_count(refreshed->samples), "inferred_samples",
                                      pgo_json_count(refreshed->inferred_samples), "left_out", "misfits",
                                      pgo_json_count(refreshed->misfits), "memory_accesses",
                                      pgo_json_count(refreshed->accesses))));
        return;
    }
    print_left_out(refreshed->misfits, "the old binary has no such edge or call");
    print_left_out(refreshed->accesses, "memory accesses are not carried over");
    pgo_matching_print(&request->matching, &request->ranking, &refreshed->fates, report_stream(request));
    fprintf(report_stream(request), "\nNew samples: %s, of which %s inferred%s\n",
            pgo_grouped(refreshed->samples).text,
            pgo_percent(refreshed->inferred_samples, refreshed->samples).text,
            refreshed->used_lines ? "" : "; line tables in both binaries (-g1) would let it follow inlining");
}

static struct pgo_error *refresh_bolt(struct pgo_cli *cli, const struct request *request,
                                      struct pgo_operand *input, const struct pgo_format *format) {
    struct pgo_refresh_options options;
    PGO_TRY(pgo_matching_options(&request->matching, cli, &options));
    PGO_OWNED(pgo_bolt_profile) *profile = NULL;
    PGO_TRY(pgo_bolt_read(input->names, &input->file, &profile));
    PGO_GUARD(pgo_bolt_refreshed_deinit) struct pgo_bolt_refreshed refreshed = {0};
    PGO_TRY(pgo_bolt_refresh(profile, pgo_bolt_form_of(format), &options, &refreshed));
    PGO_TRY(pgo_bolt_refreshed_write(&refreshed, cli->operands[0], request->output));
    pgo_cli_end_progress(cli);
    report_bolt(cli, request, &refreshed);
    return NULL;
}

static struct pgo_error *run(struct pgo_cli *cli) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(
        struct pgo_cli *, const struct request *, struct pgo_operand *, const struct pgo_format *) = {
        [PGO_FAMILY_SAMPLES] = refresh_samples, [PGO_FAMILY_BOLT] = refresh_bolt};
    PGO_GUARD(request_deinit) struct request request = {.matching = PGO_MATCHING_DEFAULTS};
    PGO_TRY(parse(cli, &request));
    const struct pgo_format *format = NULL;
    if (request.format)
        PGO_TRY(pgo_format_named(request.format, &format));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_operand_deinit) struct pgo_operand input = {0};
    PGO_TRY(pgo_operand_init(&input, names, cli->operands[0]));
    if (!by_family[input.family])
        return pgo_operand_refuse(cli, &input);
    PGO_TRY(pgo_family_check_output(input.family, format));
    PGO_TRY(pgo_family_check_option(cli, input.family, PGO_FAMILY_SAMPLES,
                                    request.matching.llvm_staleness ? "llvm-staleness" : NULL));
    return by_family[input.family](cli, &request, &input, format ?: input.format);
}

const struct pgo_command pgo_refresh_command = {
    .name = "refresh",
    .usage = "PROFILE [--new TARGET]... [--old BINARY] [--old-source DIR|REV] -o OUT",
    .summary = "Repair a profile of old code, so that it fits the new",
    .examples = "Examples:\n"
                "  pgokit refresh app.prof --new app -o new.prof\n"
                "  pgokit refresh app.prof --old app-1.0 --old-source v1.0 -o new.prof    # no build needed\n"
                "  pgokit refresh app.fdata --old app-1.0 --new app -o new.fdata\n",
    .run = run,
};
