#include "flags/flags.h"
#include "base/guard.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "flags/line.h"

#include <stdio.h>

struct options {
    char *profile;
    struct pgo_flags_options build;
};

static void options_deinit(struct options *o) {
    g_free(o->profile);
    g_strfreev(o->build.source_roots);
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    const GOptionArg flag = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"use", 0, 0, G_OPTION_ARG_FILENAME, &o->profile, "Optimise with this profile", "PROFILE"},
        {"probes", 0, 0, flag, &o->build.probes, "Use Clang's pseudo-probes instead of lines", NULL},
        {"contexts", 0, 0, flag, &o->build.contexts, "Use probes, and prepare for `record -g`", NULL},
        {"unique-names", 0, 0, flag, &o->build.unique_names,
         "Have Clang tell apart static functions of one name", NULL},
        {"source-root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &o->build.source_roots,
         "Keep unique names the same when DIR moves (default: .)", "DIR"},
        {"bolt", 0, 0, flag, &o->build.bolt, "Prepare for llvm-bolt", NULL},
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (cli->operand_count == 0)
        return pgo_cli_misuse(cli, "no compiler given");
    /* A compiler would ignore it when asked for its version, and the build would go without. */
    for (char **word = cli->operands; *word; word++)
        if (pgo_is_profile(*word, &cli->parallel))
            return pgo_cli_misuse(cli, "%s: a profile goes after --use", *word);
    return NULL;
}

static void print_json(const struct pgo_driver *compiler, char **flags) {
    json_t *list = json_array(), *environment = json_object();
    for (char **flag = flags; *flag; flag++)
        json_array_append_new(list, pgo_json_text(*flag));
    if (pgo_flags_need_bootstrap(compiler, flags))
        json_object_set_new(environment, "RUSTC_BOOTSTRAP", json_string("1"));
    pgo_json_print(json_pack("{ss so so so}", "compiler", pgo_driver_name(compiler), "version",
                             pgo_json_text(compiler->version), "flags", list, "environment", environment));
}

static struct pgo_error *print_line(const struct pgo_driver *compiler, char **flags) {
    g_autofree char *line = NULL;
    PGO_TRY(pgo_flags_line(compiler, flags, &line));
    puts(line);
    if (pgo_flags_need_bootstrap(compiler, flags) && g_strcmp0(g_getenv("RUSTC_BOOTSTRAP"), "1") != 0)
        fprintf(stderr, "pgokit: note: rustc %s takes these flags only with RUSTC_BOOTSTRAP=1\n",
                compiler->version);
    return NULL;
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(options_deinit) struct options o = {0};
    PGO_TRY(parse_options(cli, &o));
    PGO_GUARD(pgo_driver_deinit) struct pgo_driver compiler = {0};
    PGO_TRY(pgo_driver_init(&compiler, cli->operands));
    PGO_GUARD(pgo_fit_deinit) struct pgo_fit fit = {0};
    if (o.profile)
        PGO_TRY(pgo_fit_init(&fit, &compiler, o.profile, &cli->parallel));
    pgo_cli_end_progress(cli);

    g_auto(GStrv) flags = NULL;
    PGO_TRY(pgo_flags_choose(&compiler, o.profile ? &fit : NULL, &o.build, &flags));
    if (o.profile && o.build.unique_names && !fit.unique_names)
        fprintf(stderr, "pgokit: note: %s has no unique names, so this build has none\n", o.profile);
    if (!cli->json)
        return print_line(&compiler, flags);
    print_json(&compiler, flags);
    return NULL;
}

const struct pgo_command pgo_flags_command = {
    .name = "flags",
    .usage = "COMPILER [--use PROFILE]",
    .summary = "Print a compiler's flags for recording, or for using a profile",
    .examples = "Examples:\n"
                "  clang -O2 $(pgokit flags clang) app.c -o app\n"
                "  clang -O2 $(pgokit flags clang --use app.prof) app.c -o app\n"
                "  pgokit flags \"g++ -m64\" --bolt --json\n",
    .run = run,
};
