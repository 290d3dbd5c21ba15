#include "cli/cli.h"
#include "cli/conflicts.h"
#include "cli/folded.h"
#include "cli/operand.h"
#include "cli/query.h"
#include "cli/redirect.h"
#include "cli/show/ledger.h"
#include "cli/show/overview.h"
#include "cli/show/records.h"
#include "cli/show/tree.h"
#include "format/bolt.h"
#include "profile/bolt_view.h"

#include <stdio.h>

struct options {
    struct pgo_ranking ranking;
    struct pgo_redirect redirect;
    char *function, *show_format, *cutoffs;
    pgo_percentiles percentiles; /* at those cutoffs */
    gboolean all_functions, hot_only, detailed, symbols, sections, folded, ignored;
    bool trees, overview; /* the views that those ask for */
};

static void options_deinit(struct options *o) {
    PGO_FREE_STRINGS(o->function, o->show_format, o->cutoffs);
    pgo_redirect_deinit(&o->redirect);
    PGO_FREE(o->percentiles);
}

static struct pgo_error *parse_cutoffs(const struct pgo_cli *cli, struct options *o) {
    g_auto(GStrv) words = g_strsplit(o->cutoffs, ",", -1);
    for (char **word = words; *word; word++) {
        uint64_t cutoff;
        PGO_TRY(pgo_cli_number(cli, "detailed-summary-cutoffs", *word, 1, PGO_MAX_CUTOFF, &cutoff));
        PGO_PUSH(o->percentiles, (struct pgo_percentile){.cutoff = cutoff});
    }
    o->detailed = true;
    return NULL;
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    const GOptionArg flag = G_OPTION_ARG_NONE, word = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"function", 0, 0, word, &o->function,
         "Show the records of NAME: a symbol, a demangled name or a part of one", "NAME"},
        {"all-functions", 0, 0, flag, &o->all_functions, "Show the records of every function", NULL},
        PGO_RANKING_OPTIONS(&o->ranking),
        {"hot-func-list", 0, 0, flag, &o->hot_only, "List exactly the hot functions", NULL},
        {"detailed-summary", 0, 0, flag, &o->detailed, "Add the distribution of the counts", NULL},
        {"detailed-summary-cutoffs", 0, 0, word, &o->cutoffs, "The same at these millionths of the samples",
         "N,..."},
        {"folded", 0, 0, flag, &o->folded, "Print folded stacks, for flame graph viewers", NULL},
        {"show-prof-sym-list", 0, 0, flag, &o->symbols, "Show the symbol list", NULL},
        {"show-sec-info-only", 0, 0, flag, &o->sections, "Show the sections of an extbinary file", NULL},
        PGO_REDIRECT_OPTION(&o->redirect),
        {"show-format", 0, G_OPTION_FLAG_HIDDEN, word, &o->show_format, NULL, NULL},
        /* Counts are always shown. */
        {"counts", 0, G_OPTION_FLAG_HIDDEN, flag, &o->ignored, NULL, NULL},
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "show takes one profile");
    if (o->show_format && !g_strv_contains((const char *[]){"text", "json", NULL}, o->show_format))
        return pgo_cli_misuse(cli, "--show-format takes text or json");
    cli->json |= g_strcmp0(o->show_format, "json") == 0;
    if (o->cutoffs)
        PGO_TRY(parse_cutoffs(cli, o));
    if (o->all_functions)
        g_clear_pointer(&o->function, g_free);
    o->trees = o->function || o->all_functions;
    o->overview = o->hot_only || o->detailed || !(o->trees || o->symbols || o->sections || o->folded);
    if (o->folded && (cli->json || o->sections || o->trees || o->symbols || o->overview))
        return pgo_cli_misuse(cli, "--folded goes with no other view, and not with --json");
    if (cli->json && o->sections + o->trees + o->symbols + o->overview > 1)
        return pgo_cli_misuse(
            cli, "JSON holds one view at a time: the summary, inline trees, the symbol list or the sections");
    return pgo_ranking_check(&o->ranking, cli, o->hot_only);
}

static struct pgo_error *show_overview(struct pgo_cli *cli, const struct options *o,
                                       const struct pgo_reader *reader) {
    PGO_GUARD(pgo_digest_deinit) struct pgo_digest digest = {0};
    PGO_TRY(pgo_digest_init(&digest, reader, o->percentiles, &cli->parallel));
    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&digest.profile->conflicts);
    pgo_overview_report(cli, &(struct pgo_overview_options){&o->ranking, o->hot_only, o->detailed, NULL},
                        pgo_reader_contents(reader), &digest);
    return NULL;
}

/* Inline trees */

static bool is_among(struct pgo_function *function, void *wanted) {
    return pgo_profile_find(wanted, function->context, function->samples.name);
}

static void keep_named(pgo_functions *functions, const char *text) {
    PGO_GUARD(pgo_query_deinit) struct pgo_query query;
    pgo_query_init(&query, text);
    pgo_query_keep_best(&query, functions);
}

/* Reads only the functions that match. */
static struct pgo_error *fetch_named(struct pgo_reader *reader, const char *path, const char *text,
                                     struct pgo_profile *profile) {
    pgo_entries entries = pgo_reader_contents(reader)->entries;
    g_autofree struct pgo_function *blanks = g_new(struct pgo_function, entries.len);
    PGO_LOCAL(pgo_functions, matches);
    for (uint32_t i = 0; i < entries.len; i++) {
        blanks[i] = (struct pgo_function){entries.at[i].context, {.name = entries.at[i].name}};
        PGO_PUSH(matches, &blanks[i]);
    }
    keep_named(&matches, text);
    if (matches.len == 0)
        return pgo_error_advise(pgo_error_create("%s: no function is named `%s`", path, text),
                                "--all lists the functions; one that was always inlined shows only in its "
                                "callers' trees, which --all-functions prints");
    PGO_OWNED(pgo_profile) *wanted = pgo_profile_create(profile->names);
    PGO_FOREACH (match, matches) {
        pgo_profile_insert(wanted, *match);
        PGO_TRY(pgo_reader_fetch(reader, (*match)->samples.name, profile));
    }
    pgo_profile_filter(profile, is_among, wanted);
    return NULL;
}

static struct pgo_error *show_trees(struct pgo_cli *cli, const struct options *o, struct pgo_names *names,
                                    struct pgo_reader *reader) {
    PGO_OWNED(pgo_profile) *profile = o->function ? pgo_profile_create(names) : NULL;
    PGO_TRY(o->function ? fetch_named(reader, cli->operands[0], o->function, profile)
                        : pgo_reader_read_all(reader, &cli->parallel, &profile));
    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&profile->conflicts);
    if (cli->json)
        pgo_trees_print_json(profile, &cli->parallel);
    else
        pgo_trees_print(profile, o->ranking.style);
    return NULL;
}

/* The rest of the file */

static struct pgo_error *show_symbols(const struct pgo_cli *cli, const struct pgo_reader *reader) {
    PGO_GUARD(pgo_name_list_deinit) pgo_name_list symbols = {0};
    PGO_TRY(pgo_reader_read_symbols(reader, &symbols));
    pgo_name_list_sort(&symbols);
    json_t *list = cli->json ? json_array() : NULL;
    PGO_FOREACH (symbol, symbols) {
        g_autofree char *label = pgo_name_label(*symbol, (struct pgo_label_style){.mangled = true});
        if (list)
            json_array_append_new(list, pgo_json_text((*symbol)->text));
        else
            puts(label);
    }
    if (list)
        pgo_json_print(list);
    return NULL;
}

static struct pgo_error *show_sections(const struct pgo_cli *cli, const struct pgo_contents *contents) {
    if (contents->sections.len == 0)
        return pgo_error_advise(pgo_error_create("%s: the format %s has no sections", cli->operands[0],
                                                 pgo_format_name(contents->format)),
                                "leave out --show-sec-info-only");
    json_t *list = cli->json ? json_array() : NULL;
    if (!list)
        printf("%-10s %13s %13s  %s\n", "Section", "Offset", "Size", "Flags");
    PGO_FOREACH (section, contents->sections) {
        if (list)
            json_array_append_new(list, json_pack("{ss so so ss}", "name", section->name, "offset",
                                                  pgo_json_count(section->offset), "size",
                                                  pgo_json_count(section->size), "flags", section->flags));
        else
            printf("%-10s %13s %13s%s%s\n", section->name, pgo_grouped(section->offset).text,
                   pgo_grouped(section->size).text, *section->flags ? "  " : "", section->flags);
    }
    if (list)
        pgo_json_print(list);
    return NULL;
}

/* Puts a blank line between the views that are wanted. */
static bool starts_view(bool is_wanted, bool *is_first) {
    if (is_wanted && !*is_first)
        putchar('\n');
    *is_first &= !is_wanted;
    return is_wanted;
}

static struct pgo_error *show_samples(struct pgo_cli *cli, const struct options *o,
                                      const struct pgo_operand *input) {
    if (o->folded) {
        PGO_OWNED(pgo_profile) *profile = NULL;
        PGO_TRY(pgo_profile_read_file(input->names, &input->file, &cli->parallel, NULL, &profile));
        pgo_cli_end_progress(cli);
        pgo_conflicts_print(&profile->conflicts);
        pgo_folded_print(profile, o->ranking.style);
        return NULL;
    }
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create_over(input->names, &input->file, &cli->parallel, &reader));
    bool is_first = true;
    if (starts_view(o->sections, &is_first))
        PGO_TRY(show_sections(cli, pgo_reader_contents(reader)));
    if (starts_view(o->trees, &is_first))
        PGO_TRY(show_trees(cli, o, input->names, reader));
    if (starts_view(o->symbols, &is_first))
        PGO_TRY(show_symbols(cli, reader));
    return starts_view(o->overview, &is_first) ? show_overview(cli, o, reader) : NULL;
}

/* BOLT's profiles */

static struct pgo_error *show_records(const struct pgo_cli *cli, const struct options *o,
                                      const struct pgo_bolt_profile *profile,
                                      const struct pgo_profile *view) {
    PGO_LOCAL(pgo_functions, functions);
    functions = pgo_profile_hottest_first(view);
    if (o->function)
        keep_named(&functions, o->function);
    if (o->function && functions.len == 0)
        return pgo_error_advise(
            pgo_error_create("%s: no function is named `%s`", cli->operands[0], o->function),
            "--all lists the functions");
    pgo_records_report(cli, profile, functions, o->ranking.style);
    return NULL;
}

static struct pgo_error *show_bolt(struct pgo_cli *cli, const struct options *o,
                                   const struct pgo_operand *input) {
    PGO_OWNED(pgo_bolt_profile) *profile = NULL;
    PGO_TRY(pgo_bolt_read(input->names, &input->file, &profile));
    PGO_GUARD(pgo_digest_deinit) struct pgo_digest digest = {.profile = pgo_bolt_view(profile)};
    if (o->folded)
        pgo_folded_print(digest.profile, o->ranking.style);
    bool is_first = true;
    if (starts_view(o->trees, &is_first))
        PGO_TRY(show_records(cli, o, profile, digest.profile));
    if (!starts_view(o->overview, &is_first))
        return NULL;
    pgo_digest_measure(&digest, o->percentiles);
    const char *traits[] = {profile->header.has_branches ? "branches" : "plain samples",
                            profile->header.is_translated ? "translated" : NULL, NULL};
    pgo_overview_report(cli, &(struct pgo_overview_options){&o->ranking, o->hot_only, o->detailed, traits},
                        &(struct pgo_contents){.format = input->format, .file_size = input->file.size},
                        &digest);
    return NULL;
}

static struct pgo_error *show_counts(struct pgo_cli *cli, const struct options *o,
                                     const struct pgo_operand *input) {
    return o->trees || o->hot_only || o->detailed || o->folded
               ? pgo_cli_misuse(cli,
                                "%s: address counts know no functions; `pgokit gen` makes a profile of them",
                                input->file.path)
               : pgo_ledger_report(cli, &input->file);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(struct pgo_cli *, const struct options *,
                                                              const struct pgo_operand *) = {
        [PGO_FAMILY_SAMPLES] = show_samples,
        [PGO_FAMILY_BOLT] = show_bolt,
        [PGO_FAMILY_COUNTS] = show_counts};
    PGO_GUARD(options_deinit) struct options options = {0};
    PGO_TRY(parse_options(cli, &options));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_operand_deinit) struct pgo_operand input = {0};
    PGO_TRY(pgo_operand_init(&input, names, cli->operands[0]));
    PGO_TRY(pgo_family_check_option(cli, input.family, PGO_FAMILY_SAMPLES,
                                    options.symbols ? "show-prof-sym-list" : NULL));
    PGO_TRY(pgo_family_check_option(cli, input.family, PGO_FAMILY_SAMPLES,
                                    options.sections ? "show-sec-info-only" : NULL));
    PGO_TRY(pgo_redirect_start(&options.redirect, cli));
    PGO_TRY(by_family[input.family](cli, &options, &input));
    return pgo_redirect_commit(&options.redirect);
}

const struct pgo_command pgo_show_command = {
    .name = "show",
    .usage = "PROFILE [--function NAME]",
    .summary = "Summarise a profile and list its hottest functions",
    .examples = "Examples:\n"
                "  pgokit show app.prof\n"
                "  pgokit show app.prof --function Parser::next\n"
                "  pgokit show app.prof --folded >app.folded\n",
    .run = run,
};
