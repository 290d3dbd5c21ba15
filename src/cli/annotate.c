#include "cli/ir_jobs.h"

#include <inttypes.h>

struct request {
    char *profile, *output;
    gboolean block_accurate, sample_accurate, ignore_symbol_list, overwrite;
    gboolean no_inlining, no_repair, no_preparation, thinlto, explain, time;
    struct pgo_label_style style;
};

static void request_deinit(struct request *request) {
    PGO_FREE_STRINGS(request->profile, request->output);
}

static struct pgo_error *parse(struct pgo_cli *cli, struct request *request) {
    const GOptionEntry options[] = {
        {"profile", 'p', 0, G_OPTION_ARG_FILENAME, &request->profile, "The profile to apply", "PROFILE"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output,
         "Write the module here: as text if it ends in .ll", "OUT"},
        {"block-accurate", 0, 0, G_OPTION_ARG_NONE, &request->block_accurate,
         "Calls in blocks without samples have never run", NULL},
        {"sample-accurate", 0, 0, G_OPTION_ARG_NONE, &request->sample_accurate,
         "Functions without samples have never run", NULL},
        {"no-symbol-list", 0, 0, G_OPTION_ARG_NONE, &request->ignore_symbol_list,
         "Do not take the profile's listed functions for cold if they have no samples", NULL},
        {"overwrite", 0, 0, G_OPTION_ARG_NONE, &request->overwrite,
         "Replace weights that are there; implies --block-accurate", NULL},
        {"no-inline", 0, 0, G_OPTION_ARG_NONE, &request->no_inlining,
         "Inline nothing, and lose the inlinees that LLVM loses then", NULL},
        {"no-repair", 0, 0, G_OPTION_ARG_NONE, &request->no_repair, "Apply a stale profile as it is", NULL},
        {"no-prepare", 0, 0, G_OPTION_ARG_NONE, &request->no_preparation,
         "Do not run Clang's early passes on IR that lacks discriminators or probes", NULL},
        {"thinlto", 0, 0, G_OPTION_ARG_NONE, &request->thinlto,
         "Add a ThinLTO summary, so that the linker can take the output", NULL},
        {"explain", 0, 0, G_OPTION_ARG_NONE, &request->explain,
         "List each weight, each inlined call and each recovered profile", NULL},
        {"mangled", 0, 0, G_OPTION_ARG_NONE, &request->style.mangled, "Print symbols as they are", NULL},
        PGO_TIME_OPTION(&request->time),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "annotate takes one module");
    if (!request->profile)
        return pgo_cli_misuse(cli, "no profile given: --profile names it");
    if (strcmp(request->profile, "-") == 0 && strcmp(cli->operands[0], "-") == 0)
        return pgo_cli_misuse(cli, "the module and the profile cannot both come from standard input");
    return pgo_cli_check_output(cli, request->output, (char *[]){request->profile, NULL});
}

static const char *const step_names[PGO_STEP_KINDS] = {
    [PGO_STEP_RENAMED] = "renamed", [PGO_STEP_REPAIRED] = "repaired", [PGO_STEP_INLINED] = "inlined",
    [PGO_STEP_ENTRY] = "entry",     [PGO_STEP_BRANCH] = "branch",     [PGO_STEP_CALL] = "call",
    [PGO_STEP_TARGET] = "target",
};

static void print_step(FILE *stream, const struct pgo_step *step, struct pgo_label_style style) {
    pgo_print_site(stream, step->place, step->function, style);
    g_autofree char *other = step->other ? pgo_name_label(step->other, style) : NULL;
    const uint64_t *counts = step->counts.at;
    switch (step->kind) {
    case PGO_STEP_RENAMED:
        fprintf(stream, "recovered %" PRIu64 " samples from its old name, %s", counts[0], other);
        break;
    case PGO_STEP_REPAIRED:
        fprintf(stream, "recovered %" PRIu64 " stale samples, and lost %" PRIu64, counts[0], counts[1]);
        break;
    case PGO_STEP_INLINED:
        fprintf(stream, "inlined %s, with %" PRIu64 " samples", other, counts[0]);
        break;
    case PGO_STEP_ENTRY:
        fprintf(stream, "entry count %" PRIu64, counts[0]);
        break;
    case PGO_STEP_CALL:
        fprintf(stream, "call count %" PRIu64 " for %s", counts[0], other);
        break;
    case PGO_STEP_TARGET:
        fprintf(stream, "%" PRIu64 " of %" PRIu64 " indirect calls go to %s", counts[0], counts[1], other);
        break;
    default:
        fputs("branch weights", stream);
        PGO_FOREACH (count, step->counts)
            fprintf(stream, " %" PRIu64, *count);
    }
    fputc('\n', stream);
}

static void print_report(FILE *stream, const struct pgo_annotated *report, struct pgo_label_style style) {
    PGO_FOREACH (step, report->explanation)
        print_step(stream, step, style);
    const uint64_t *steps = report->steps;
    if (report->had_profile)
        fputs("Replaced the weights and counts of an earlier profile.\n", stream);
    if (report->was_prepared)
        fputs("Ran Clang's early passes first, for the discriminators or probes that the profile needs.\n",
              stream);
    fprintf(stream, "Annotated %s of %s function%s: %s branch%s and %s call%s. Inlined %s call%s.\n",
            pgo_grouped(report->sampled_functions).text, pgo_grouped(report->functions).text,
            pgo_plural(report->functions), pgo_grouped(steps[PGO_STEP_BRANCH]).text,
            steps[PGO_STEP_BRANCH] == 1 ? "" : "es", pgo_grouped(steps[PGO_STEP_CALL]).text,
            pgo_plural(steps[PGO_STEP_CALL]), pgo_grouped(steps[PGO_STEP_INLINED]).text,
            pgo_plural(steps[PGO_STEP_INLINED]));
    if (report->lost_inlinees)
        fprintf(stream, "Lost the samples of %s inlinee%s to --no-inline.\n",
                pgo_grouped(report->lost_inlinees).text, pgo_plural(report->lost_inlinees));
    if (steps[PGO_STEP_REPAIRED] || steps[PGO_STEP_RENAMED] || report->lost_samples)
        fprintf(stream,
                "The profile is stale: repaired %s function%s, found %s renamed, and lost %s sample%s.\n",
                pgo_grouped(steps[PGO_STEP_REPAIRED]).text, pgo_plural(steps[PGO_STEP_REPAIRED]),
                pgo_grouped(steps[PGO_STEP_RENAMED]).text, pgo_grouped(report->lost_samples).text,
                pgo_plural(report->lost_samples));
}

static json_t *step_json(const struct pgo_step *step) {
    json_t *counts = json_array();
    PGO_FOREACH (count, step->counts)
        json_array_append_new(counts, pgo_json_count(*count));
    return pgo_json_extend(pgo_json_site(step->place, step->function),
                           json_pack("{ssso*so}", "kind", step_names[step->kind], "other",
                                     step->other ? pgo_json_text(step->other->text) : NULL, "counts",
                                     counts));
}

static json_t *report_json(const struct request *request, const struct pgo_annotated *report) {
    json_t *steps = json_object(), *explanation = request->explain ? json_array() : NULL;
    for (int kind = 0; kind < PGO_STEP_KINDS; kind++)
        json_object_set_new(steps, step_names[kind], pgo_json_count(report->steps[kind]));
    PGO_FOREACH (step, report->explanation)
        json_array_append_new(explanation, step_json(step));
    return json_pack("{sosososbsbsosososo*}", "output", pgo_json_text(request->output), "functions",
                     pgo_json_count(report->functions), "annotated_functions",
                     pgo_json_count(report->sampled_functions), "prepared", report->was_prepared,
                     "replaced_profile", report->had_profile, "lost_samples",
                     pgo_json_count(report->lost_samples), "lost_inlinees",
                     pgo_json_count(report->lost_inlinees), "steps", steps, "explanation", explanation);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(request_deinit) struct request request = {0};
    PGO_TRY(parse(cli, &request));
    if (!cli->ir_jobs)
        return pgo_cli_delegate(cli);
    const struct pgo_annotate_options options = {
        .module = cli->operands[0],
        .profile = request.profile,
        .output = request.output,
        .block_accurate = request.block_accurate,
        .sample_accurate = request.sample_accurate,
        .ignore_symbol_list = request.ignore_symbol_list,
        .overwrite = request.overwrite,
        .no_inlining = request.no_inlining,
        .no_repair = request.no_repair,
        .no_preparation = request.no_preparation,
        .thinlto = request.thinlto,
        .explain = request.explain,
        .parallel = cli->parallel,
    };
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_annotated_deinit) struct pgo_annotated report = {0};
    PGO_TRY(cli->ir_jobs->annotate(&options, names, &report));
    /* It may be a file whose code never ran, so this is no failure. */
    if (report.functions && !report.sampled_functions)
        fprintf(stderr, "pgokit: warning: %s has samples for no function of %s\n", request.profile,
                options.module);
    if (cli->json)
        pgo_json_print(report_json(&request, &report));
    else
        print_report(strcmp(request.output, "-") == 0 ? stderr : stdout, &report, request.style);
    if (request.time)
        pgo_print_times(report.times);
    return NULL;
}

const struct pgo_command pgo_annotate_command = {
    .name = "annotate",
    .usage = "MODULE --profile PROFILE -o OUT",
    .summary = "Apply a profile to LLVM IR",
    .examples = "Examples:\n"
                "  pgokit annotate app.bc --profile app.prof -o app.pgo.bc\n"
                "  pgokit annotate app.bc --profile app.prof -o /dev/null --explain\n",
    .run = run,
};
