/* The page's health and changes are the very JSON of `check` and `diff`. */
#include "report/report.h"

#include "cli/conflicts.h"
#include "cli/density.h"
#include "cli/matching.h"
#include "cli/pair.h"
#include "cli/verdicts.h"
#include "profile/rename.h"
#include "refresh/bolt/refresh.h"
#include "refresh/gcc.h"

#include <math.h>
#include <stdio.h>

/* The length of the lists of findings. The table has every function. */
static const struct pgo_ranking LISTS = {.top = 100};

struct options {
    char *output, *binary, *source;
    gboolean no_source;
    double threshold;
    struct pgo_matching matching;
};

static void options_deinit(struct options *o) {
    PGO_FREE_STRINGS(o->output, o->binary, o->source);
    pgo_matching_deinit(&o->matching);
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    *o = (struct options){.threshold = PGO_DEFAULT_DENSITY_THRESHOLD, .matching = PGO_MATCHING_DEFAULTS};
    const GOptionArg path = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, path, &o->output, "Write the page here", "OUT.html"},
        {"binary", 'b', 0, path, &o->binary, "Show this binary's source, and how well the profile fits it",
         "BINARY"},
        {"source", 0, 0, path, &o->source, "Look here first for its source: a folder or a Git revision",
         "DIR|REV"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &o->no_source, "Put no source text in the page", NULL},
        {"density-threshold", 0, 0, G_OPTION_ARG_DOUBLE, &o->threshold,
         "Call a density below N low (default: 50)", "N"},
        {"against", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &o->matching.targets,
         "Judge staleness by this binary or LLVM IR instead; may be repeated", "TARGET"},
        PGO_MATCHING_OPTIONS(&o->matching),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (cli->operand_count < 1 || cli->operand_count > PGO_SIDES)
        return pgo_cli_misuse(cli, "report takes one profile, or two to compare");
    if (!(o->threshold > 0 && isfinite(o->threshold)))
        return pgo_cli_misuse(cli, "--density-threshold takes a number above 0");
    if (o->source && (!o->binary || o->no_source))
        return pgo_cli_misuse(cli, "--source needs -b, which knows the files and lines, and not --no-source");
    char *const *inputs[] = {cli->operands, o->matching.targets, (char *[]){o->binary, NULL},
                             (char *[]){o->matching.old_binary, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        PGO_TRY(pgo_cli_check_output(cli, o->output, inputs[i]));
    return NULL;
}

struct job {
    struct pgo_cli *cli;
    const struct options *options;
    struct pgo_pair pair;
    struct pgo_refreshed fitted[PGO_SIDES]; /* to the binary */
    struct pgo_refreshed judged;            /* by other code */
    struct pgo_error *why_no_source;
    json_t *facts;
};

static void job_deinit(struct job *job) {
    json_decref(job->facts);
    pgo_error_destroy(job->why_no_source);
    pgo_refreshed_deinit(&job->judged);
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        pgo_refreshed_deinit(&job->fitted[side]);
    pgo_pair_deinit(&job->pair);
}

static void add_fact(const struct job *job, const char *key, json_t *value) {
    json_object_set_new(job->facts, key, value);
}

static json_t *json_paths(char *const *paths) {
    json_t *list = json_array();
    for (; paths && *paths; paths++)
        json_array_append_new(list, pgo_json_text(*paths));
    return list;
}

/* Staleness */

static const struct pgo_refreshed *staleness_of(const struct job *job) {
    const struct pgo_refreshed *refreshed = job->judged.profile ? &job->judged : &job->fitted[PGO_TEST];
    return refreshed->profile && !job->pair.for_bolt[PGO_TEST] ? refreshed : NULL;
}

/* Counts stand beside the right lines even if the binary is newer than the profile. */
static struct pgo_error *fit_to_binary(struct job *job, enum pgo_side side) {
    const struct pgo_matching *given = &job->options->matching;
    struct pgo_matching matching = *given;
    matching.targets = (char *[]){job->options->binary, NULL};
    matching.keeps_code = true;
    if (side == PGO_BASE || given->targets)
        matching.old_binary = matching.old_source = matching.new_source = NULL;
    return pgo_matching_run(&matching, job->cli, job->pair.profiles[side], &job->fitted[side]);
}

static struct pgo_error *match_samples(struct job *job) {
    const struct options *o = job->options;
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        if (o->binary && job->pair.profiles[side])
            PGO_TRY(fit_to_binary(job, side));
    if (o->binary ? o->matching.targets != NULL : pgo_matching_is_wanted(&o->matching))
        PGO_TRY(pgo_matching_run(&o->matching, job->cli, job->pair.profiles[PGO_TEST], &job->judged));
    if (!staleness_of(job))
        return NULL;
    add_fact(job, "staleness", pgo_matching_json(&o->matching, &LISTS, staleness_of(job)));

    /* Matching changed the names in the second profile, so those in the first have to follow. */
    struct pgo_profile *base = job->pair.profiles[PGO_BASE];
    if (base && !o->binary) {
        pgo_profile_recover_names(base, job->pair.profiles[PGO_TEST]);
        if (base->traits.afdo_version)
            pgo_gcc_rejoin_clones(base);
    }
    return NULL;
}

/* BOLT needs no lines, and a stale profile is worth a page: so a failure only takes the source out of it. */
static struct pgo_error *put_bolt_on_lines(struct job *job) {
    struct pgo_refresh_options options;
    PGO_TRY(pgo_matching_options(&job->options->matching, job->cli, &options));
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES && !job->why_no_source; side++)
        if (job->pair.for_bolt[side])
            job->why_no_source = pgo_bolt_put_on_lines(job->pair.for_bolt[side], job->options->binary,
                                                       &options, &job->fitted[side]);
    if (job->why_no_source) {
        pgo_refreshed_deinit(&job->fitted[PGO_BASE]);
        job->fitted[PGO_BASE] = (struct pgo_refreshed){0};
        add_fact(job, "why_no_source", pgo_json_text(job->why_no_source->message));
    }
    return NULL;
}

static struct pgo_error *match_bolt(struct job *job) {
    const struct options *o = job->options;
    char **targets = o->matching.targets;
    if (o->matching.old_binary || o->matching.old_source || o->matching.new_source || (targets && targets[1]))
        return pgo_cli_misuse(job->cli,
                              "a profile for BOLT is checked against one binary, with no other evidence");
    if (!targets && !o->binary)
        return NULL;
    PGO_GUARD(pgo_verdicts_deinit) struct pgo_verdicts verdicts = {0};
    PGO_TRY(pgo_verdicts_init(&verdicts, job->pair.for_bolt[PGO_TEST], targets ? targets[0] : o->binary,
                              &(struct pgo_bolt_attach_options){.parallel = job->cli->parallel}));
    add_fact(job, "verdicts", pgo_verdicts_json(&verdicts, &LISTS));
    return o->binary ? put_bolt_on_lines(job) : NULL;
}

/* The other facts */

static json_t *json_profile(const struct pgo_pair *pair, enum pgo_side side) {
    if (!pair->profiles[side])
        return json_null();
    struct pgo_profile_traits traits = pair->profiles[side]->traits;
    return json_pack("{so ss sb sb sb sb}", "path", pgo_json_text(pair->paths[side]), "format",
                     pgo_format_name(pair->formats[side]), "bolt", pair->for_bolt[side] != NULL, "probes",
                     traits.probes, "contexts", traits.contexts, "preinlined", traits.preinlined);
}

/* What else `refresh` must be told to do as the page promises: pairs of an option and a path. */
static json_t *json_evidence(const struct pgo_matching *matching) {
    const struct {
        const char *option;
        char *const *paths;
    } options[] = {{"--old", (char *[]){matching->old_binary, NULL}},
                   {"--old-source", (char *[]){matching->old_source, NULL}},
                   {"--new-source", (char *[]){matching->new_source, NULL}},
                   {"--debug-dir", matching->debug_folders}};
    json_t *pairs = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        for (char *const *path = options[i].paths; path && *path; path++)
            json_array_append_new(pairs, json_pack("[so]", options[i].option, pgo_json_text(*path)));
    return pairs;
}

static struct pgo_error *describe(const struct job *job) {
    const struct options *o = job->options;
    struct pgo_profile *profile = job->pair.profiles[PGO_TEST];
    double density = pgo_profile_density(profile, PGO_DEFAULT_DENSITY_CUTOFF);
    if (density == 0)
        return pgo_error_advise(pgo_error_create("%s: the profile has no samples", job->pair.paths[PGO_TEST]),
                                "record a run in which the program does work");
    PGO_GUARD(pgo_sparse_report_deinit) struct pgo_sparse_report sparse;
    pgo_sparse_report_init(&sparse, profile, o->threshold, &job->cli->parallel);
    add_fact(job, "density", pgo_density_json(density, o->threshold, &sparse, &LISTS));
    add_fact(job, "conflicts", pgo_json_conflicts(&profile->conflicts));
    add_fact(job, "base", json_profile(&job->pair, PGO_BASE));
    add_fact(job, "test", json_profile(&job->pair, PGO_TEST));
    add_fact(job, "binary", o->binary ? pgo_json_text(o->binary) : json_null());
    add_fact(job, "targets", json_paths(o->matching.targets));
    add_fact(job, "evidence", json_evidence(&o->matching));
    add_fact(job, "has_hashes", json_boolean(pgo_names_has_guids(profile->names)));
    add_fact(job, "omits_source", json_boolean(o->no_source));
    add_fact(job, "list_limit", json_integer(LISTS.top));
    return NULL;
}

/* Where the binary shows that a function was renamed between the profiles, it is one function. */
static uint32_t follow_renames(const struct job *job) {
    g_autoptr(GHashTable) in_test = g_hash_table_new(NULL, NULL); /* its names, by those in the binary */
    PGO_FOREACH (function, job->fitted[PGO_TEST].functions)
        if (function->name == function->new_name || !g_hash_table_contains(in_test, function->new_name))
            g_hash_table_insert(in_test, (void *)function->new_name, (void *)function->name);
    g_autoptr(GHashTable) renames = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (function, job->fitted[PGO_BASE].functions) {
        const struct pgo_name *name = g_hash_table_lookup(in_test, function->new_name) ?: function->new_name;
        if (name != function->name)
            g_hash_table_insert(renames, (void *)function->name, (void *)name);
    }
    if (g_hash_table_size(renames))
        pgo_profile_rename(job->pair.profiles[PGO_BASE], renames);
    return g_hash_table_size(renames);
}

static struct pgo_error *compare(const struct job *job) {
    PGO_GUARD(pgo_overlap_deinit) struct pgo_overlap overlap = {0};
    PGO_TRY(pgo_pair_compare(&job->pair, &job->cli->parallel, &overlap));
    PGO_FILTER(entry, overlap.by_function, pgo_has_moved(entry));
    add_fact(job, "changes", pgo_pair_json(&job->pair, &overlap, &LISTS));
    add_fact(job, "renamed", json_integer(job->pair.for_bolt[PGO_TEST] ? 0 : follow_renames(job)));
    return NULL;
}

/* The page */

static void spell(const struct pgo_name *name, char *forms[PGO_NAME_FORMS]) {
    enum { WORTH_DEMANGLING_AGAIN = 100 };
    char *full = forms[PGO_NAME_FULL] = pgo_name_label(name, (struct pgo_label_style){0});
    forms[PGO_NAME_BRIEF] = strlen(full) > WORTH_DEMANGLING_AGAIN
                                ? pgo_name_label(name, (struct pgo_label_style){.brief = true})
                                : g_strdup(full);
    forms[PGO_NAME_SYMBOL] = pgo_name_label(name, (struct pgo_label_style){.mangled = true});
}

static void print_outcome(const struct job *job, struct pgo_report_outcome outcome) {
    const struct options *o = job->options;
    if (job->cli->json) {
        pgo_json_print(json_pack("{so so so so}", "output", pgo_json_text(o->output), "functions",
                                 pgo_json_count(outcome.functions), "source_files",
                                 pgo_json_count(outcome.files), "source_files_found",
                                 pgo_json_count(outcome.files_found)));
        return;
    }
    fprintf(stderr, "pgokit: wrote %s: %s function%s", o->output, pgo_grouped(outcome.functions).text,
            pgo_plural(outcome.functions));
    if (outcome.files && !o->no_source)
        fprintf(stderr, ", with source from %s of %s file%s%s", pgo_grouped(outcome.files_found).text,
                pgo_grouped(outcome.files).text, pgo_plural(outcome.files),
                outcome.files_found < outcome.files ? "; --source says where else to look" : "");
    if (job->why_no_source && !o->no_source)
        fprintf(stderr, ", without source: %s", job->why_no_source->message);
    fputc('\n', stderr);
}

static struct pgo_error *write_page(const struct job *job) {
    const struct options *o = job->options;
    const struct pgo_report report = {
        .given = {job->pair.profiles[PGO_BASE], job->pair.profiles[PGO_TEST]},
        .fitted = {job->fitted[PGO_BASE].profile, job->fitted[PGO_TEST].profile},
        .code = {job->fitted[PGO_BASE].code, job->fitted[PGO_TEST].code},
        .fit = &job->fitted[PGO_TEST],
        .staleness = staleness_of(job),
        .has_lines = !job->pair.for_bolt[PGO_TEST] || job->fitted[PGO_TEST].profile,
        .facts = job->facts,
        .spell = spell,
        .source = {o->binary, o->source, o->no_source},
        .parallel = job->cli->parallel,
    };
    struct pgo_report_outcome outcome;
    PGO_TRY(pgo_report_write(&report, o->output, &outcome));
    pgo_cli_end_progress(job->cli);
    print_outcome(job, outcome);
    return NULL;
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(options_deinit) struct options options;
    PGO_TRY(parse_options(cli, &options));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(job_deinit) struct job job = {cli, &options, .facts = json_object()};
    PGO_TRY(pgo_pair_init(&job.pair, cli, names));
    /* Matching comes first, since it spells out hashed names. */
    PGO_TRY(job.pair.for_bolt[PGO_TEST] ? match_bolt(&job) : match_samples(&job));
    PGO_TRY(describe(&job));
    if (job.pair.profiles[PGO_BASE])
        PGO_TRY(compare(&job));
    return write_page(&job);
}

const struct pgo_command pgo_report_command = {
    .name = "report",
    .usage = "[BASE] PROFILE [-b BINARY] -o OUT.html",
    .summary = "Write a page with a profile's health, flame graph, functions and source",
    .examples = "Examples:\n"
                "  pgokit report app.prof -b app -o report.html\n"
                "  pgokit report last-week.prof today.prof -b app -o changes.html\n",
    .run = run,
};
