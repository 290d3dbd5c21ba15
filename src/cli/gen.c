#include "gen/gen.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "format/format.h"
#include "profile/density.h"

#include <math.h>

struct request {
    char **binaries, *output, *format;
    gboolean no_context, ignore_probes, symbol_list;
    double density_threshold;
    int density_cutoff;
};

struct outcome {
    struct pgo_gen_tally tally;
    struct pgo_write_report written;
    const struct pgo_profile *profile;
    double density;
    double shortfall; /* the factor by which the samples would have to grow, or 1 */
};

struct fate {
    const char *key, *reason;
};

static const struct fate sample_fates[PGO_SAMPLE_FATES] = {
    [PGO_SAMPLE_USED] = {"used", NULL},
    [PGO_SAMPLE_ELSEWHERE] = {"elsewhere", "in other code"},
    [PGO_SAMPLE_NO_BRANCHES] = {"no_branches", "without a branch stack"},
    [PGO_SAMPLE_FILTERED] = {"filtered", "with only some kinds of branch"},
};

static const struct fate range_fates[PGO_RANGE_FATES] = {
    [PGO_RANGE_USED] = {"used", NULL},
    [PGO_RANGE_NO_DEBUG_INFO] = {"no_debug_info", "in code without debug information"},
    [PGO_RANGE_IMPOSSIBLE] = {"impossible", "that the code cannot have run"},
    [PGO_RANGE_NO_CFG] = {"no_cfg", "in functions of which BOLT builds no control-flow graph"},
};

static void request_deinit(struct request *request) {
    g_strfreev(request->binaries);
    g_free(request->output);
    g_free(request->format);
}

static struct pgo_error *parse(struct pgo_cli *cli, struct request *request) {
    const GOptionEntry options[] = {
        {"binary", 'b', 0, G_OPTION_ARG_FILENAME_ARRAY, &request->binaries,
         "An executable or shared library to profile; may be repeated", "BINARY"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request->output, "Write the profile here", "OUT"},
        {"format", 'f', 0, G_OPTION_ARG_STRING, &request->format, "llvm (default), llvm-text or llvm-binary",
         "FORMAT"},
        {"no-context", 0, 0, G_OPTION_ARG_NONE, &request->no_context,
         "Make a profile without calling contexts", NULL},
        {"ignore-probes", 0, 0, G_OPTION_ARG_NONE, &request->ignore_probes,
         "Make a line profile even if the binary has pseudo-probes", NULL},
        {"symbol-list", 0, 0, G_OPTION_ARG_NONE, &request->symbol_list,
         "List all functions, so that the compiler takes those without samples for cold", NULL},
        {"density-threshold", 0, 0, G_OPTION_ARG_DOUBLE, &request->density_threshold,
         "Advise a longer recording below this density (default: 50)", "N"},
        {"density-cutoff", 0, 0, G_OPTION_ARG_INT, &request->density_cutoff,
         "Measure density over this many millionths of the samples (default: 990000)", "N"},
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count == 0)
        return pgo_cli_misuse(cli, "no recording given");
    if (!request->binaries)
        return pgo_cli_misuse(cli, "no binary given: -b names the program that was recorded");
    if (!isfinite(request->density_threshold) || request->density_threshold < 0)
        return pgo_cli_misuse(cli, "--density-threshold takes a number from 0 up");
    if (request->density_cutoff < 1 || request->density_cutoff > PGO_MAX_CUTOFF)
        return pgo_cli_misuse(cli, "--density-cutoff takes 1 to %d", PGO_MAX_CUTOFF);
    PGO_TRY(pgo_cli_check_output(cli, request->output, cli->operands));
    return pgo_cli_check_output(cli, request->output, request->binaries);
}

/* The first of the fates is to be used. */
static void print_fates(const char *label, const uint64_t *counts, const struct fate *fates, int fate_count) {
    uint64_t total = 0;
    for (int i = 0; i < fate_count; i++)
        total += counts[i];
    fprintf(stderr, "%-8s %s of %s used (%s)", label, pgo_grouped(counts[0]).text, pgo_grouped(total).text,
            pgo_percent(counts[0], total).text);
    const char *separator = "; dropped ";
    for (int i = 1; i < fate_count; i++) {
        if (counts[i]) {
            fprintf(stderr, "%s%s %s", separator, pgo_grouped(counts[i]).text, fates[i].reason);
            separator = ", ";
        }
    }
    fputs(counts[0] == total ? "; none dropped\n" : "\n", stderr);
}

static const char *kind_of(const struct pgo_profile *profile) {
    return profile->traits.probes ? "probe" : "line";
}

static void print_summary(const struct request *request, const struct outcome *outcome) {
    const struct pgo_profile *profile = outcome->profile;
    print_fates("samples", outcome->tally.samples, sample_fates, PGO_SAMPLE_FATES);
    print_fates("ranges", outcome->tally.ranges, range_fates, PGO_RANGE_FATES);
    fprintf(stderr, "profile  %s: %s function%s, %s-based%s\n", request->output,
            pgo_grouped(profile->functions.len).text, pgo_plural(profile->functions.len), kind_of(profile),
            profile->traits.flow_sensitive ? ", flow-sensitive" : "");
    if (outcome->written.features)
        fputs(
            "note     this format cannot say that it is flow-sensitive: compile with -mllvm -profile-isfs\n",
            stderr);
    if (profile->conflicts.len)
        fprintf(stderr,
                "dropped  the colder version of %u function%s whose code differs between the binaries\n",
                profile->conflicts.len, pgo_plural(profile->conflicts.len));
    fprintf(stderr, "density  %.1f", outcome->density);
    if (outcome->shortfall > 1)
        fprintf(stderr, ", below the threshold of %g: record %.1f times as long, or sample more often\n",
                request->density_threshold, fmax(outcome->shortfall, 1.1));
    else
        fprintf(stderr, ", enough (the threshold is %g)\n", request->density_threshold);
}

static json_t *fates_json(const uint64_t *counts, const struct fate *fates, int fate_count) {
    json_t *dropped = json_object();
    for (int i = 1; i < fate_count; i++)
        json_object_set_new(dropped, fates[i].key, pgo_json_count(counts[i]));
    return json_pack("{so so}", fates[0].key, pgo_json_count(counts[0]), "dropped", dropped);
}

static void print_json(const struct request *request, const struct outcome *outcome) {
    const struct pgo_profile *profile = outcome->profile;
    pgo_json_print(json_pack("{so ss sb sI sI so so sf sf si sf}", "output", pgo_json_text(request->output),
                             "kind", kind_of(profile), "flow_sensitive", profile->traits.flow_sensitive,
                             "functions", (json_int_t)profile->functions.len, "conflicts",
                             (json_int_t)profile->conflicts.len, "samples",
                             fates_json(outcome->tally.samples, sample_fates, PGO_SAMPLE_FATES), "ranges",
                             fates_json(outcome->tally.ranges, range_fates, PGO_RANGE_FATES), "density",
                             outcome->density, "density_threshold", request->density_threshold,
                             "density_cutoff", request->density_cutoff, "record_longer", outcome->shortfall));
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(request_deinit)
    struct request request = {.density_threshold = PGO_DEFAULT_DENSITY_THRESHOLD,
                              .density_cutoff = PGO_DEFAULT_DENSITY_CUTOFF};
    PGO_TRY(parse(cli, &request));
    const struct pgo_format *format = NULL;
    PGO_TRY(pgo_format_named(request.format ?: "llvm", &format));

    const struct pgo_gen_options options = {(const char *const *)cli->operands,
                                            (const char *const *)request.binaries, request.ignore_probes,
                                            request.symbol_list, cli->parallel};
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_profile) *profile = NULL;
    struct outcome outcome = {0};
    PGO_TRY(pgo_gen(&options, names, &outcome.tally, &profile));
    /* Unless there is a symbol list, all that a format can lack is the flag for flow-sensitive profiles. */
    const struct pgo_write_options how = {
        .parallel = cli->parallel, .lossy = !request.symbol_list, .report = &outcome.written};
    PGO_TRY(pgo_profile_write(profile, format, &how, request.output));
    pgo_cli_end_progress(cli);

    outcome.profile = profile;
    outcome.density = pgo_profile_density(profile, request.density_cutoff);
    outcome.shortfall = outcome.density > 0 ? fmax(request.density_threshold / outcome.density, 1) : 1;
    (cli->json ? print_json : print_summary)(&request, &outcome);
    return NULL;
}

const struct pgo_command pgo_gen_command = {
    .name = "gen",
    .usage = "RECORDING... -b BINARY -o OUT",
    .summary = "Turn recordings of branches into a sample profile",
    .examples = "A RECORDING is a perf.data file, or the text of `perf script`.\n\n"
                "Example:\n"
                "  perf record -b -e br_inst_retired.near_taken:upp -- ./server\n"
                "  pgokit gen perf.data -b server -o server.prof\n"
                "  clang -O2 -g -fprofile-sample-use=server.prof server.c -o server\n",
    .run = run,
};
