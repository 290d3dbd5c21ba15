/* Each check has a part in the text, members in the JSON object, and perhaps a gate. */
#include "cli/conflicts.h"
#include "cli/density.h"
#include "cli/matching.h"
#include "cli/operand.h"
#include "cli/verdicts.h"
#include "format/bolt.h"
#include "format/reader.h"
#include "profile/bolt_view.h"

#include <math.h>
#include <stdio.h>

struct options {
    struct pgo_ranking ranking;
    struct pgo_matching matching;
    double min_density, max_stale, max_lost;
    struct pgo_density_options density;
    gboolean ignore_hash;
};

static void options_deinit(struct options *o) {
    pgo_matching_deinit(&o->matching);
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    *o = (struct options){.matching = PGO_MATCHING_DEFAULTS,
                          .max_stale = NAN,
                          .max_lost = NAN,
                          .density.cutoff = PGO_DEFAULT_DENSITY_CUTOFF};
    const GOptionEntry entries[] = {
        {"min-density", 0, 0, G_OPTION_ARG_DOUBLE, &o->min_density,
         "Exit with 1 if the profile's density is below N", "N"},
        {"density-threshold", 0, 0, G_OPTION_ARG_DOUBLE, &o->density.threshold,
         "Call a density below N low (default: --min-density, or 50)", "N"},
        PGO_DENSITY_CUTOFF_OPTION(&o->density),
        {"against", 'b', 0, G_OPTION_ARG_FILENAME_ARRAY, &o->matching.targets,
         "Say how well the profile fits this binary or LLVM IR; may be repeated", "TARGET"},
        {"max-stale", 0, 0, G_OPTION_ARG_DOUBLE, &o->max_stale,
         "Exit with 1 if more of the samples than this do not fit", "PERCENT"},
        {"max-lost", 0, 0, G_OPTION_ARG_DOUBLE, &o->max_lost,
         "Exit with 1 if refresh would lose more of the samples than this", "PERCENT"},
        {"ignore-hash", 0, 0, G_OPTION_ARG_NONE, &o->ignore_hash,
         "As BOLT's --profile-ignore-hash: compare the numbers of blocks instead", NULL},
        PGO_MATCHING_OPTIONS(&o->matching),
        PGO_LLVM_STALENESS_OPTION(&o->matching),
        PGO_RANKING_OPTIONS(&o->ranking),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli,
                              "check takes one profile, and each binary or module needs its own --against");
    if (o->min_density < 0 || !isfinite(o->min_density))
        return pgo_cli_misuse(cli, "a density is a number from 0");
    PGO_TRY(pgo_density_options_check(&o->density, cli));
    if (o->max_stale < 0 || o->max_stale > 100)
        return pgo_cli_misuse(cli, "--max-stale takes 0 to 100");
    if (o->max_lost < 0 || o->max_lost > 100)
        return pgo_cli_misuse(cli, "--max-lost takes 0 to 100");
    if ((!isnan(o->max_stale) || !isnan(o->max_lost) || o->matching.llvm_staleness || o->ignore_hash) &&
        !pgo_matching_is_wanted(&o->matching))
        return pgo_cli_misuse(cli, "staleness needs --against, which names the new code");
    if (o->density.threshold == 0)
        o->density.threshold = o->min_density > 0 ? o->min_density : PGO_DEFAULT_DENSITY_THRESHOLD;
    return pgo_ranking_check(&o->ranking, cli, cli->json);
}

/* Density */

/* Rounding must not make a density that is too low look sufficient. */
static double shown_density(double density, double threshold) {
    return density < threshold && round(density * 10) >= threshold * 10 ? floor(density * 10) / 10 : density;
}

static void print_parts(const struct options *o, pgo_sparse_parts parts) {
    if (parts.len)
        printf("%9s %12s %8s  %s\n", "Density", "Samples", "Records", "Function");
    for (uint32_t i = 0; i < pgo_ranking_len(&o->ranking, parts.len); i++) {
        const struct pgo_sparse_part *part = &parts.at[i];
        printf("%9.1f %12s %8s  ", shown_density(pgo_body_density(part->own), o->density.threshold),
               pgo_grouped(part->own.samples).text, pgo_grouped(part->own.records).text);
        for (const struct pgo_inline_path *path = part->path; path; path = path->caller) {
            g_autofree char *label = pgo_name_label(path->inlinee->name, o->ranking.style);
            printf("%s\n%35sinlined at %s of ", label, "",
                   pgo_location_numeral(path->inlinee->call_site).text);
        }
        g_autofree char *label = pgo_function_label(part->function, o->ranking.style);
        puts(label);
    }
    pgo_ranking_print_rest(&o->ranking, parts.len);
}

static void print_density(const struct options *o, double density, const struct pgo_sparse_report *sparse,
                          bool has_inlinees) {
    printf("Density: %.1f", shown_density(density, o->density.threshold));
    if (density == 0)
        puts(": the profile has no samples");
    else if (density < o->density.threshold)
        printf(", below %g: record %.1f times as many samples\n", o->density.threshold,
               ceil(10 * o->density.threshold / density) / 10);
    else
        printf(", enough (%g or more)\n", o->density.threshold);

    printf("\nHot functions whose own density is below %g: %s of %s\n", o->density.threshold,
           pgo_grouped(sparse->functions.len).text, pgo_grouped(sparse->hot_functions).text);
    print_parts(o, sparse->functions);
    if (!has_inlinees)
        return;
    printf("\nInlinees of hot functions whose own density is below %g: %s", o->density.threshold,
           pgo_grouped(sparse->inlinees.len).text);
    if (sparse->unsampled_inlinees)
        printf(", besides %s with no samples", pgo_grouped(sparse->unsampled_inlinees).text);
    putchar('\n');
    print_parts(o, sparse->inlinees);
}

/* Adds to `report` or, if that is NULL, prints. Returns whether the gate is passed. */
static bool check_density(const struct pgo_cli *cli, const struct options *o,
                          const struct pgo_profile *profile, bool has_inlinees, json_t *report) {
    double density = pgo_profile_density(profile, o->density.cutoff);
    PGO_GUARD(pgo_sparse_report_deinit) struct pgo_sparse_report sparse;
    pgo_sparse_report_init(&sparse, profile, o->density.threshold, &cli->parallel);
    if (report)
        pgo_json_extend(report, pgo_density_json(density, o->density.threshold, &sparse, &o->ranking));
    else
        print_density(o, density, &sparse, has_inlinees);

    if (density >= o->min_density)
        return true;
    fflush(stdout);
    fprintf(stderr, "pgokit: check failed: the density is %.1f, below --min-density %g\n",
            shown_density(density, o->min_density), o->min_density);
    return false;
}

/* Staleness */

/* `state` is "stale" or "lost". A `limit` that was not given is not a number. */
static bool passes_gate(const char *state, double percent, double limit) {
    if (!(percent > limit))
        return true;
    fflush(stdout);
    fprintf(stderr, "pgokit: check failed: %.3g%% of the samples are %s, above --max-%s %g\n", percent, state,
            state, limit);
    return false;
}

static bool check_staleness(const struct options *o, const struct pgo_refreshed *refreshed, json_t *report) {
    double stale = pgo_account_stale_percent(&refreshed->account);
    if (report) {
        pgo_json_extend(report, pgo_matching_json(&o->matching, &o->ranking, refreshed));
    } else {
        printf("\nStale: %.1f%%%s\n", stale,
               stale >= 0.05 ? "; `pgokit refresh` repairs all but what is lost" : "");
        pgo_matching_print(&o->matching, &o->ranking, refreshed, stdout);
    }
    const bool is_fresh = passes_gate("stale", stale, o->max_stale);
    return passes_gate("lost", pgo_account_lost_percent(&refreshed->account), o->max_lost) && is_fresh;
}

/* The families. Each adds to `report` or, if that is NULL, prints. */

static struct pgo_error *check_samples(struct pgo_cli *cli, const struct options *o,
                                       struct pgo_operand *input, json_t *report) {
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_TRY(pgo_profile_read_file(input->names, &input->file, &cli->parallel, NULL, &profile));
    pgo_operand_deinit(input);
    PGO_GUARD(pgo_refreshed_deinit) struct pgo_refreshed refreshed = {0};
    if (pgo_matching_is_wanted(&o->matching))
        PGO_TRY(pgo_matching_run(&o->matching, cli, profile, &refreshed));
    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&profile->conflicts);
    cli->check_failed |= !check_density(cli, o, profile, true, report);
    if (refreshed.profile)
        cli->check_failed |= !check_staleness(o, &refreshed, report);
    return NULL;
}

static struct pgo_error *check_bolt(struct pgo_cli *cli, const struct options *o, struct pgo_operand *input,
                                    json_t *report) {
    char **targets = o->matching.targets;
    const struct pgo_evidence evidence = pgo_matching_evidence(&o->matching);
    PGO_TRY(pgo_evidence_check_for_verdicts(&evidence));
    PGO_OWNED(pgo_bolt_profile) *profile = NULL;
    PGO_TRY(pgo_bolt_read(input->names, &input->file, &profile));
    PGO_GUARD(pgo_verdicts_deinit) struct pgo_verdicts verdicts = {0};
    if (targets)
        PGO_TRY(pgo_verdicts_init(&verdicts, profile, targets[0],
                                  &(struct pgo_bolt_attach_options){o->ignore_hash, cli->parallel}));
    pgo_cli_end_progress(cli);
    PGO_OWNED(pgo_profile) *view = pgo_bolt_view(profile);
    cli->check_failed |= !check_density(cli, o, view, false, report);
    if (!targets)
        return NULL;
    if (report)
        pgo_json_extend(report, pgo_verdicts_json(&verdicts, &o->ranking));
    else
        pgo_verdicts_print(&verdicts, &o->ranking);
    cli->check_failed |= !passes_gate("stale", verdicts.stale_percent, o->max_stale);
    return NULL;
}

static struct pgo_error *run(struct pgo_cli *cli) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(struct pgo_cli *, const struct options *,
                                                              struct pgo_operand *, json_t *) = {
        [PGO_FAMILY_SAMPLES] = check_samples, [PGO_FAMILY_BOLT] = check_bolt};
    PGO_GUARD(options_deinit) struct options options;
    PGO_TRY(parse_options(cli, &options));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_operand_deinit) struct pgo_operand input = {0};
    PGO_TRY(pgo_operand_init(&input, names, cli->operands[0]));
    if (!by_family[input.family])
        return pgo_operand_refuse(cli, &input);
    PGO_TRY(pgo_family_check_option(cli, input.family, PGO_FAMILY_BOLT,
                                    options.ignore_hash ? "ignore-hash" : NULL));
    PGO_TRY(pgo_family_check_option(cli, input.family, PGO_FAMILY_SAMPLES,
                                    options.matching.llvm_staleness ? "llvm-staleness" : NULL));
    PGO_TRY(pgo_family_check_option(cli, input.family, PGO_FAMILY_SAMPLES,
                                    isnan(options.max_lost) ? NULL : "max-lost"));

    json_auto_t *report = cli->json ? json_pack("{so}", "profile", pgo_json_text(cli->operands[0])) : NULL;
    PGO_TRY(by_family[input.family](cli, &options, &input, report));
    if (report)
        pgo_json_print(pgo_json_extend(json_incref(report), json_pack("{sb}", "passed", !cli->check_failed)));
    return NULL;
}

const struct pgo_command pgo_check_command = {
    .name = "check",
    .usage = "PROFILE [--against TARGET]... [--min-density N] [--max-stale PERCENT]",
    .summary = "Say whether a profile has enough samples, and whether it still fits the code",
    .examples = "Examples:\n"
                "  pgokit check app.prof\n"
                "  pgokit check app.prof --min-density 50 --against app --max-stale 10    # gates for CI\n",
    .run = run,
};
