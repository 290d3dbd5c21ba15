#include "cli/ir_jobs.h"

#include <inttypes.h>

static const char *const instruction_names[PGO_IR_CHOICE_KINDS] = {
    [PGO_IR_BRANCH] = "branch",      [PGO_IR_SWITCH] = "switch", [PGO_IR_INDIRECT_BRANCH] = "indirectbr",
    [PGO_IR_CALL_BRANCH] = "callbr", [PGO_IR_SELECT] = "select",
};

static const char *const flaw_names[] = {
    [PGO_FLAW_NO_ENTRY_COUNT] = "no_entry_count",
    [PGO_FLAW_NO_WEIGHTS] = "no_weights",
    [PGO_FLAW_WRONG_NUMBER] = "wrong_number",
    [PGO_FLAW_ALL_ZERO] = "all_zero",
};

static void print_finding(const struct pgo_finding *finding, struct pgo_label_style style) {
    pgo_print_site(stdout, finding->place, finding->function, style);
    const char *instruction = instruction_names[finding->choice.kind];
    if (finding->flaw == PGO_FLAW_NO_ENTRY_COUNT)
        fputs("function has no entry count", stdout);
    else if (finding->flaw == PGO_FLAW_WRONG_NUMBER)
        printf("%s has %" PRIu32 " weight%s for %" PRIu32 " ways", instruction, finding->weight_count,
               pgo_plural(finding->weight_count), finding->choice.ways);
    else
        printf("%s has %s", instruction,
               finding->flaw == PGO_FLAW_ALL_ZERO ? "only zero weights" : "no weights");
    if (finding->pass)
        printf(" after %s", finding->pass->text);
    if (finding->has_heat)
        printf(finding->heat < 1e15 ? " (runs about %.0f times)" : " (runs about %.1e times)", finding->heat);
    putchar('\n');
}

struct culprit {
    const struct pgo_name *pass;
    uint64_t findings;
};

typedef PGO_VECTOR(struct culprit) culprit_list;

static int worst_first(const void *left, const void *right) {
    const struct culprit *a = left, *b = right;
    return PGO_COMPARE(b->findings, a->findings) ?: pgo_name_compare(a->pass, b->pass);
}

static void list_culprits(pgo_findings findings, culprit_list *ret) {
    PGO_FOREACH (finding, findings) {
        if (!finding->pass)
            continue;
        uint32_t i = 0;
        while (i < ret->len && ret->at[i].pass != finding->pass)
            i++;
        if (i == ret->len)
            PGO_PUSH(*ret, (struct culprit){finding->pass, 0});
        ret->at[i].findings++;
    }
    PGO_SORT(*ret, worst_first);
}

static void print_report(const struct pgo_verified *report, culprit_list culprits,
                         struct pgo_label_style style) {
    PGO_FOREACH (finding, report->findings)
        print_finding(finding, style);
    if (report->findings.len)
        printf("%s problem%s in %s of ", pgo_grouped(report->findings.len).text,
               pgo_plural(report->findings.len), pgo_grouped(report->failed_functions).text);
    else
        fputs("No problems in ", stdout);
    printf("%s function%s", pgo_grouped(report->functions).text, pgo_plural(report->functions));
    if (report->exempt_functions)
        printf(" (%s cold or exempt)", pgo_grouped(report->exempt_functions).text);
    puts(".");
    PGO_FOREACH (culprit, culprits)
        printf("%8s  after %s\n", pgo_grouped(culprit->findings).text, culprit->pass->text);
}

static json_t *finding_json(const struct pgo_finding *finding) {
    bool is_instruction = finding->flaw != PGO_FLAW_NO_ENTRY_COUNT;
    return pgo_json_extend(pgo_json_site(finding->place, finding->function),
                           json_pack("{ssss*so*so*}", "problem", flaw_names[finding->flaw], "instruction",
                                     is_instruction ? instruction_names[finding->choice.kind] : NULL, "pass",
                                     finding->pass ? pgo_json_text(finding->pass->text) : NULL, "heat",
                                     finding->has_heat ? json_real(finding->heat) : NULL));
}

static json_t *report_json(const struct pgo_verified *report, culprit_list culprits) {
    json_t *findings = json_array(), *passes = json_array();
    PGO_FOREACH (finding, report->findings)
        json_array_append_new(findings, finding_json(finding));
    PGO_FOREACH (culprit, culprits)
        json_array_append_new(passes, json_pack("{soso}", "pass", pgo_json_text(culprit->pass->text),
                                                "problems", pgo_json_count(culprit->findings)));
    return json_pack("{sosososososo}", "functions", pgo_json_count(report->functions), "exempt_functions",
                     pgo_json_count(report->exempt_functions), "failed_functions",
                     pgo_json_count(report->failed_functions), "instructions",
                     pgo_json_count(report->choices), "problems", findings, "passes", passes);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    g_autofree char *pipeline = NULL;
    struct pgo_label_style style = {0};
    gboolean time = false;
    const GOptionEntry options[] = {
        {"passes", 0, 0, G_OPTION_ARG_STRING, &pipeline,
         "Inject weights, run these passes, and name those that drop some", "PIPELINE"},
        {"mangled", 0, 0, G_OPTION_ARG_NONE, &style.mangled, "Print symbols as they are", NULL},
        PGO_TIME_OPTION(&time),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "verify takes one module");
    if (!cli->ir_jobs)
        return pgo_cli_delegate(cli);

    PGO_OWNED(pgo_names) *names = pgo_names_create();
    struct pgo_verified report;
    PGO_TRY(cli->ir_jobs->verify(&(struct pgo_verify_options){cli->operands[0], pipeline}, names, &report));
    PGO_LOCAL(culprit_list, culprits);
    list_culprits(report.findings, &culprits);
    if (cli->json)
        pgo_json_print(report_json(&report, culprits));
    else
        print_report(&report, culprits, style);
    if (time)
        pgo_print_times(report.times);
    cli->check_failed = report.findings.len > 0;
    PGO_FREE(report.findings);
    return NULL;
}

const struct pgo_command pgo_verify_command = {
    .name = "verify",
    .usage = "MODULE [--passes PIPELINE]",
    .summary = "Find the weights that LLVM IR lacks, and the passes that drop them",
    .examples = "Examples:\n"
                "  pgokit verify weighted.bc\n"
                "  pgokit verify app.bc --passes 'default<O2>'\n",
    .run = run,
};
