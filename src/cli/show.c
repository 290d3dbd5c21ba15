#include "base/demangle.h"
#include "cli/tree.h"
#include "format/reader.h"
#include "profile/density.h"

#include <inttypes.h>
#include <stdio.h>

struct options {
    struct pgo_listing listing;
    char *function, *show_format;
    gboolean all_functions, hot_only, detailed, symbols, sections;
};

static void options_deinit(struct options *o) {
    PGO_FREE_STRINGS(o->function, o->show_format);
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    const GOptionArg flag = G_OPTION_ARG_NONE, word = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"function", 0, 0, word, &o->function,
         "Show the inline tree of NAME: a symbol, a demangled name or a part of one", "NAME"},
        {"all-functions", 0, 0, flag, &o->all_functions, "Show the inline tree of every function", NULL},
        PGO_LISTING_OPTIONS(&o->listing),
        {"hot-func-list", 0, 0, flag, &o->hot_only, "List exactly the hot functions", NULL},
        {"detailed-summary", 0, 0, flag, &o->detailed, "Add the distribution of the counts", NULL},
        {"show-prof-sym-list", 0, 0, flag, &o->symbols, "Show the symbol list", NULL},
        {"show-sec-info-only", 0, 0, flag, &o->sections, "Show the sections of an extbinary file", NULL},
        {"show-format", 0, G_OPTION_FLAG_HIDDEN, word, &o->show_format, NULL, NULL},
        {0},
    };
    PGO_TRY(pgo_cli_parse_profdata(cli, entries));
    if (cli->operand_count != 1)
        return pgo_cli_misuse(cli, "show takes one profile");
    if (o->show_format && !g_strv_contains((const char *[]){"text", "json", NULL}, o->show_format))
        return pgo_cli_misuse(cli, "--show-format takes text or json");
    cli->json |= g_strcmp0(o->show_format, "json") == 0;
    if ((o->function || o->all_functions) + (o->hot_only || o->detailed) + o->symbols + o->sections > 1)
        return pgo_cli_misuse(
            cli,
            "show prints one thing at a time: the summary, inline trees, the symbol list or the sections");
    return pgo_listing_check(&o->listing, cli, o->hot_only);
}

/* The summary */

struct row {
    const struct pgo_function *function;
    struct pgo_body body;
};

struct overview {
    struct pgo_summary summary;
    double density;
    uint64_t hot_functions;
    uint64_t total; /* of the functions' totals, which in a line profile also weigh the size of the code */
    PGO_VECTOR(struct row) rows;
    GPtrArray *traits;
};

static void overview_init(struct overview *overview, const struct pgo_profile *profile, bool hot_only,
                          const struct pgo_parallel *parallel) {
    *overview =
        (struct overview){.summary = pgo_profile_summary(profile, parallel), .traits = g_ptr_array_new()};
    pgo_functions functions = pgo_profile_hottest_first(profile);
    g_autofree struct pgo_body *bodies = pgo_functions_bodies(functions, parallel);
    uint64_t hot_count = pgo_summary_hot(&overview->summary);
    for (uint32_t i = 0; i < functions.len; i++) {
        bool is_hot = pgo_body_is_hot(bodies[i], hot_count);
        overview->hot_functions += is_hot;
        pgo_accumulate(&overview->total, functions.at[i]->samples.total);
        if (is_hot || !hot_only)
            PGO_PUSH(overview->rows, (struct row){functions.at[i], bodies[i]});
    }
    overview->density = pgo_bodies_density(bodies, functions.len, PGO_DEFAULT_DENSITY_CUTOFF);

    struct pgo_profile_traits traits = profile->traits;
    const char *words[] = {traits.probes ? "probes" : "lines",
                           traits.contexts ? "contexts" : NULL,
                           traits.flow_sensitive ? "flow-sensitive" : NULL,
                           traits.preinlined ? "pre-inlined" : NULL,
                           traits.partial ? "partial" : NULL,
                           pgo_names_has_guids(profile->names) ? "md5" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i])
            g_ptr_array_add(overview->traits, (void *)words[i]);
    PGO_FREE(functions);
}

static void overview_deinit(struct overview *overview) {
    PGO_FREE(overview->rows);
    g_ptr_array_unref(overview->traits);
}

static void print_overview(const struct options *o, const struct pgo_contents *contents,
                           const struct pgo_profile *profile, const struct overview *overview) {
    const struct pgo_summary *summary = &overview->summary;
    printf("Format     %s, %s bytes", pgo_format_name(contents->format),
           pgo_grouped(contents->file_size).text);
    for (unsigned i = 0; i < overview->traits->len; i++)
        printf("%s%s", i ? ", " : ": ", (const char *)overview->traits->pdata[i]);
    printf("\nFunctions  %s", pgo_grouped(summary->functions).text);
    if (profile->traits.contexts)
        printf(" in %s context%s", pgo_grouped(profile->functions.len).text,
               pgo_plural(profile->functions.len));
    printf(", of which %s hot\n", pgo_grouped(overview->hot_functions).text);
    printf("Samples    %s in %s record%s\n", pgo_grouped(summary->samples).text,
           pgo_grouped(summary->records).text, pgo_plural(summary->records));
    printf("Counts     up to %s; hot from %s, cold up to %s\n", pgo_grouped(summary->max_count).text,
           pgo_grouped(pgo_summary_hot(summary)).text, pgo_grouped(pgo_summary_cold(summary)).text);
    printf("Density    %.1f\n", overview->density);
    if (profile->symbols.len)
        printf("Symbols    %s\n", pgo_grouped(profile->symbols.len).text);

    if (o->detailed) {
        printf("\n%10s %12s %15s\n", "Samples", "Records", "Least count");
        for (const struct pgo_percentile *at = summary->percentiles;
             at < summary->percentiles + PGO_CUTOFF_COUNT; at++)
            printf("%9g%% %12s %15s\n", 100.0 * at->cutoff / PGO_MAX_CUTOFF, pgo_grouped(at->records).text,
                   pgo_grouped(at->min_count).text);
    }

    if (overview->rows.len)
        printf("\n%6s %15s %13s %11s  %s\n", "Share", "Total", "Max count", "Entries", "Function");
    for (uint32_t i = 0; i < pgo_listing_len(&o->listing, overview->rows.len); i++) {
        const struct row *row = &overview->rows.at[i];
        const struct pgo_samples *samples = &row->function->samples;
        g_autofree char *label = pgo_function_label(row->function, o->listing.style);
        printf("%6s %15s %13s %11s  %s\n", pgo_percent(samples->total, overview->total).text,
               pgo_grouped(samples->total).text, pgo_grouped(row->body.max_count).text,
               pgo_grouped(samples->head).text, label);
    }
    pgo_listing_print_rest(&o->listing, overview->rows.len);
}

static json_t *json_overview(const struct options *o, const struct pgo_contents *contents,
                             const struct pgo_profile *profile, const struct overview *overview) {
    const struct pgo_summary *summary = &overview->summary;
    json_t *traits = json_array(), *percentiles = json_array(), *hottest = json_array();
    for (unsigned i = 0; i < overview->traits->len; i++)
        json_array_append_new(traits, json_string(overview->traits->pdata[i]));
    for (const struct pgo_percentile *at = summary->percentiles; at < summary->percentiles + PGO_CUTOFF_COUNT;
         at++)
        json_array_append_new(percentiles, json_pack("{si so so}", "cutoff", (int)at->cutoff, "records",
                                                     pgo_json_count(at->records), "min_count",
                                                     pgo_json_count(at->min_count)));
    for (uint32_t i = 0; i < pgo_listing_len(&o->listing, overview->rows.len); i++) {
        const struct row *row = &overview->rows.at[i];
        json_array_append_new(
            hottest,
            pgo_json_extend(pgo_json_function(row->function),
                            json_pack("{so so so}", "total", pgo_json_count(row->function->samples.total),
                                      "head", pgo_json_count(row->function->samples.head), "max_count",
                                      pgo_json_count(row->body.max_count))));
    }

    json_t *report = json_pack("{ss so}", "format", pgo_format_name(contents->format), "traits", traits);
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        {"bytes", contents->file_size},
        {"functions", summary->functions},
        {"contexts", profile->traits.contexts ? profile->functions.len : 0},
        {"hot_functions", overview->hot_functions},
        {"symbols", profile->symbols.len},
        {"total", overview->total},
        {"samples", summary->samples},
        {"records", summary->records},
        {"max_count", summary->max_count},
        {"max_head", summary->max_head},
        {"hot_count", pgo_summary_hot(summary)},
        {"cold_count", pgo_summary_cold(summary)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(report, counts[i].key, pgo_json_count(counts[i].value));
    return pgo_json_extend(report, json_pack("{sf so so}", "density", overview->density, "percentiles",
                                             percentiles, "hottest", hottest));
}

static struct pgo_error *show_overview(struct pgo_cli *cli, const struct options *o,
                                       const struct pgo_reader *reader) {
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_TRY(pgo_reader_read_all(reader, &cli->parallel, &profile));
    PGO_GUARD(overview_deinit) struct overview overview;
    overview_init(&overview, profile, o->hot_only, &cli->parallel);
    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&profile->conflicts);
    if (cli->json)
        pgo_json_print(json_overview(o, pgo_reader_contents(reader), profile, &overview));
    else
        print_overview(o, pgo_reader_contents(reader), profile, &overview);
    return NULL;
}

/* Inline trees */

typedef bool name_test(struct pgo_function *function, void *wanted);

static bool has_symbol(struct pgo_function *function, void *wanted) {
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer spelling = {0};
    pgo_function_spell(function, &spelling);
    pgo_buffer_bytes(&spelling, "", 1);
    return strcmp(function->samples.name->text, wanted) == 0 || strcmp(spelling.at, wanted) == 0;
}

static bool has_demangled_name(struct pgo_function *function, void *wanted) {
    g_autofree char *name = pgo_demangle(function->samples.name->text,
                                         strchr(wanted, '(') ? PGO_DEMANGLE_FULL : PGO_DEMANGLE_NAME_ONLY);
    return strcmp(name, wanted) == 0;
}

static bool has_part(struct pgo_function *function, void *wanted) {
    return pgo_function_mentions(function, wanted);
}

/* Reads only the functions that pass the strictest test that any passes. */
static struct pgo_error *fetch_named(struct pgo_reader *reader, const char *path, char *wanted,
                                     struct pgo_profile *profile) {
    name_test *const tests[] = {has_symbol, has_demangled_name, has_part};
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        PGO_FOREACH (entry, pgo_reader_contents(reader)->entries)
            if (tests[i](&(struct pgo_function){entry->context, {.name = entry->name}}, wanted))
                PGO_TRY(pgo_reader_fetch(reader, entry->name, profile));
        pgo_profile_filter(profile, tests[i], wanted);
        if (profile->functions.len)
            return NULL;
    }
    return pgo_error_advise(pgo_error_create("%s: no function is named `%s`", path, wanted),
                            "--all lists the functions; one that was always inlined shows only in its "
                            "callers' trees, which --all-functions prints");
}

static struct pgo_error *show_trees(struct pgo_cli *cli, const struct options *o, struct pgo_names *names,
                                    struct pgo_reader *reader) {
    PGO_OWNED(pgo_profile) *profile = o->function ? pgo_profile_create(names) : NULL;
    PGO_TRY(o->function ? fetch_named(reader, cli->operands[0], o->function, profile)
                        : pgo_reader_read_all(reader, &cli->parallel, &profile));
    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&profile->conflicts);
    pgo_functions functions = pgo_profile_hottest_first(profile);
    /* Piece by piece: as one JSON value, a large profile would take gigabytes. */
    fputs(cli->json ? "[\n" : "", stdout);
    for (uint32_t i = 0; i < functions.len; i++) {
        if (i > 0)
            puts(cli->json ? "," : "");
        if (cli->json)
            pgo_json_print(pgo_json_tree(functions.at[i], profile->traits.probes));
        else
            pgo_tree_print(functions.at[i], profile->traits.probes, o->listing.style);
    }
    fputs(cli->json ? "]\n" : "", stdout);
    PGO_FREE(functions);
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

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(options_deinit) struct options options = {0};
    PGO_TRY(parse_options(cli, &options));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create(names, cli->operands[0], &cli->parallel, &reader));
    if (options.sections)
        return show_sections(cli, pgo_reader_contents(reader));
    if (options.symbols)
        return show_symbols(cli, reader);
    if (options.function || options.all_functions)
        return show_trees(cli, &options, names, reader);
    return show_overview(cli, &options, reader);
}

const struct pgo_command pgo_show_command = {
    .name = "show",
    .usage = "PROFILE [--function NAME]",
    .summary = "Summarise a profile and list its hottest functions",
    .examples = "Examples:\n"
                "  pgokit show app.prof\n"
                "  pgokit show app.prof --function Parser::next\n",
    .run = run,
};
