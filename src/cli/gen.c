#include "cli/cli.h"
#include "cli/density.h"
#include "cli/gen_report.h"

#include <stdio.h>

/* The command line, as typed. */
struct request {
    char **binaries, **debug_folders;
    char *output, *format, *gcc_release, *max_depth, *pid;
    gboolean context, no_context, no_preinliner, keep_cold, flat;
    gboolean trim_cold, ignore_probes, no_branches, symbol_list, md5;
    struct pgo_density_options density;
};

static void request_deinit(struct request *request) {
    g_strfreev(request->binaries);
    g_strfreev(request->debug_folders);
    PGO_FREE_STRINGS(request->output, request->format, request->gcc_release, request->max_depth,
                     request->pid);
}

static struct pgo_error *parse(struct pgo_cli *cli, struct request *request) {
    const GOptionArg flag = G_OPTION_ARG_NONE, word = G_OPTION_ARG_FILENAME,
                     words = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry options[] = {
        {"binary", 'b', 0, words, &request->binaries,
         "An executable or shared library to profile; may be repeated (default: all that ran)", "BINARY"},
        {"pid", 'p', 0, word, &request->pid, "Count only the samples of this process", "PID"},
        {"debug-dir", 0, 0, words, &request->debug_folders,
         "Look here too for binaries and their debug files; may be repeated", "DIR"},
        {"output", 'o', 0, word, &request->output,
         "Write the profile here; or into this folder, one for each binary", "OUT"},
        {"format", 'f', 0, word, &request->format,
         "llvm, llvm-text, llvm-binary, gcc, bolt, bolt-yaml or counts (default: the compiler's)", "FORMAT"},
        {"gcc-version", 0, 0, word, &request->gcc_release,
         "Write for this release of GCC (default: the one that built the binary)", "N"},
        {"no-context", 0, 0, flag, &request->no_context, "Make a profile without calling contexts", NULL},
        {"context", 0, 0, flag, &request->context,
         "Insist on calling contexts, even for a binary without pseudo-probes", NULL},
        {"no-preinliner", 0, 0, flag, &request->no_preinliner,
         "Leave the choice of what to inline to the compiler", NULL},
        {"keep-cold-contexts", 0, 0, flag, &request->keep_cold,
         "Like --no-preinliner, and do not merge cold contexts", NULL},
        {"flat-contexts", 0, 0, flag, &request->flat,
         "List each context, instead of nesting callees in callers", NULL},
        {"max-context-depth", 0, 0, word, &request->max_depth,
         "Keep only the innermost N callers of a context", "N"},
        {"trim-cold", 0, 0, flag, &request->trim_cold, "Leave out cold functions and contexts", NULL},
        {"ignore-probes", 0, 0, flag, &request->ignore_probes,
         "Make a line profile even if the binary has pseudo-probes", NULL},
        {"no-branches", 0, 0, flag, &request->no_branches,
         "Use only where each sample was taken, even if it has a branch stack", NULL},
        {"symbol-list", 0, 0, flag, &request->symbol_list,
         "List all functions, so that the compiler takes those without samples for cold", NULL},
        {"use-md5", 0, 0, flag, &request->md5, "Store hashes in place of names", NULL},
        {"density-threshold", 0, 0, G_OPTION_ARG_DOUBLE, &request->density.threshold,
         "Advise a longer recording below this density (default: 50)", "N"},
        PGO_DENSITY_CUTOFF_OPTION(&request->density),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, options));
    if (cli->operand_count == 0)
        return pgo_cli_misuse(cli, "no recording given");
    PGO_TRY(pgo_density_options_check(&request->density, cli));
    if (request->context && (request->no_context || request->no_branches))
        return pgo_cli_misuse(cli, "--context contradicts --no-%s",
                              request->no_context ? "context" : "branches");
    return pgo_cli_check_output(cli, request->output, NULL);
}

static struct pgo_error *interpret(const struct pgo_cli *cli, const struct request *request,
                                   struct pgo_gen_options *options) {
    uint64_t max_depth = 0, release = 0, pid = 0;
    PGO_TRY(pgo_cli_number(cli, "pid", request->pid, 1, INT32_MAX, &pid));
    PGO_TRY(pgo_cli_number(cli, "gcc-version", request->gcc_release, PGO_GCC_MIN_RELEASE, PGO_GCC_MAX_RELEASE,
                           &release));
    PGO_TRY(pgo_cli_number(cli, "max-context-depth", request->max_depth, 1, UINT32_MAX, &max_depth));
    *options = (struct pgo_gen_options){
        .recordings = (const char *const *)cli->operands,
        .binaries = (const char *const *)request->binaries,
        .debug_folders = (const char *const *)request->debug_folders,
        .output = request->output,
        .gcc_release = release,
        .pid = pid,
        .contexts = {.no_preinliner = request->no_preinliner,
                     .keep_cold = request->keep_cold,
                     .flat = request->flat,
                     .max_depth = max_depth},
        .ignore_probes = request->ignore_probes,
        .no_branches = request->no_branches,
        .symbol_list = request->symbol_list,
        .trim_cold = request->trim_cold,
        .md5 = request->md5,
        .density_cutoff = request->density.cutoff,
        .parallel = cli->parallel,
    };
    if (request->format)
        PGO_TRY(pgo_format_named(request->format, &options->format));
    if (request->context || request->no_context)
        options->contexts.when = request->context ? PGO_CONTEXTS_ALWAYS : PGO_CONTEXTS_NEVER;
    return pgo_gen_options_settle(options);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(request_deinit)
    struct request request = {.density = {PGO_DEFAULT_DENSITY_THRESHOLD, PGO_DEFAULT_DENSITY_CUTOFF}};
    PGO_TRY(parse(cli, &request));
    struct pgo_gen_options options;
    PGO_TRY(interpret(cli, &request, &options));

    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_gen_deinit) struct pgo_gen gen = {&options, .names = names};
    struct pgo_error *error = pgo_gen_run(&gen);
    pgo_cli_end_progress(cli);
    /* They may be why it failed. */
    PGO_FOREACH (note, gen.notes)
        fprintf(stderr, "note     %s\n", *note);
    if (!error)
        pgo_gen_report(&gen, request.density.threshold, cli->json);
    return error;
}

const struct pgo_command pgo_gen_command = {
    .name = "gen",
    .usage = "RECORDING... [-b BINARY]... -o OUT",
    .summary = "Turn recordings into a profile for a compiler or for BOLT",
    .examples = "A RECORDING is a perf.data file, the text of `perf script`, a counts file, or BOLT's\n"
                "pre-aggregated text.\n\n"
                "Example:\n"
                "  pgokit record -- ./server\n"
                "  pgokit gen perf.data -b server -o server.prof\n"
                "  clang -O2 -g -fprofile-sample-use=server.prof server.c -o server\n",
    .run = run,
};
