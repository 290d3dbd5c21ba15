#include "cli/show/overview.h"

#include <stdio.h>

struct row {
    const struct pgo_function *function;
    struct pgo_body body;
};

struct overview {
    struct pgo_summary summary;
    pgo_percentiles percentiles; /* borrowed */
    double density;
    uint64_t hot_functions;
    uint64_t total; /* of the functions' totals, which in a line profile also weigh the size of the code */
    PGO_VECTOR(struct row) rows; /* those to print */
    uint32_t candidates;         /* for a row */
    GPtrArray *traits;
};

static int hottest_first(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    return pgo_function_compare_heat(a->function, b->function);
}

static void keep_hottest(struct overview *overview, const struct pgo_ranking *ranking) {
    PGO_SORT(overview->rows, hottest_first);
    overview->rows.len = pgo_ranking_len(ranking, overview->rows.len);
}

/* Sorting every function for the sake of ten would take a third of the time. */
static void offer_row(struct overview *overview, const struct pgo_ranking *ranking, struct row row) {
    uint32_t top = ranking->top;
    bool has_been_cut = overview->candidates++ > overview->rows.len;
    if (has_been_cut && hottest_first(&row, &overview->rows.at[top - 1]) > 0)
        return;
    PGO_PUSH(overview->rows, row);
    if (overview->rows.len / 2 >= top)
        keep_hottest(overview, ranking);
}

static void overview_init(struct overview *overview, const struct pgo_digest *digest,
                          const struct pgo_overview_options *o) {
    const struct pgo_profile *profile = digest->profile;
    *overview = (struct overview){
        .summary = digest->summary, .percentiles = digest->percentiles, .traits = g_ptr_array_new()};
    pgo_functions functions = profile->functions;
    g_autofree struct pgo_body *bodies = g_memdup2(digest->bodies, functions.len * sizeof *bodies);
    uint64_t hot_count = pgo_summary_hot(&overview->summary);
    for (uint32_t i = 0; i < functions.len; i++) {
        bool is_hot = pgo_body_is_hot(bodies[i], hot_count);
        overview->hot_functions += is_hot;
        pgo_accumulate(&overview->total, functions.at[i]->samples.total);
        if (is_hot || !o->hot_only)
            offer_row(overview, o->ranking, (struct row){functions.at[i], bodies[i]});
    }
    keep_hottest(overview, o->ranking);
    overview->density = pgo_bodies_density(bodies, functions.len, PGO_DEFAULT_DENSITY_CUTOFF);

    for (const char *const *word = o->traits; word && *word; word++)
        g_ptr_array_add(overview->traits, (void *)*word);
    struct pgo_profile_traits traits = profile->traits;
    static const char *const versions[] = {NULL, "version 1", "version 2", "version 3"};
    const char *words[] = {traits.probes ? "probes" : "lines",
                           versions[traits.afdo_version],
                           traits.contexts ? "contexts" : NULL,
                           traits.flow_sensitive ? "flow-sensitive" : NULL,
                           traits.preinlined ? "pre-inlined" : NULL,
                           traits.partial ? "partial" : NULL,
                           traits.unknown_sections ? "unknown-sections" : NULL,
                           pgo_names_has_guids(profile->names) ? "md5" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i] && !o->traits)
            g_ptr_array_add(overview->traits, (void *)words[i]);
}

static void overview_deinit(struct overview *overview) {
    PGO_FREE(overview->rows);
    g_ptr_array_unref(overview->traits);
}

static void print_overview(const struct pgo_overview_options *o, const struct pgo_contents *contents,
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
        PGO_FOREACH (at, overview->percentiles)
            printf("%9g%% %12s %15s\n", 100.0 * at->cutoff / PGO_MAX_CUTOFF, pgo_grouped(at->records).text,
                   pgo_grouped(at->min_count).text);
    }

    if (overview->rows.len)
        printf("\n%6s %15s %13s %11s  %s\n", "Share", "Total", "Max count", "Entries", "Function");
    PGO_FOREACH (row, overview->rows) {
        const struct pgo_samples *samples = &row->function->samples;
        g_autofree char *label = pgo_function_label(row->function, o->ranking->style);
        printf("%6s %15s %13s %11s  %s\n", pgo_percent(samples->total, overview->total).text,
               pgo_grouped(samples->total).text, pgo_grouped(row->body.max_count).text,
               pgo_grouped(samples->head).text, label);
    }
    pgo_ranking_print_rest(o->ranking, overview->candidates);
}

static json_t *json_overview(const struct pgo_contents *contents, const struct pgo_profile *profile,
                             const struct overview *overview) {
    const struct pgo_summary *summary = &overview->summary;
    json_t *traits = json_array(), *percentiles = json_array(), *hottest = json_array();
    for (unsigned i = 0; i < overview->traits->len; i++)
        json_array_append_new(traits, json_string(overview->traits->pdata[i]));
    PGO_FOREACH (at, overview->percentiles)
        json_array_append_new(percentiles, json_pack("{si so so}", "cutoff", (int)at->cutoff, "records",
                                                     pgo_json_count(at->records), "min_count",
                                                     pgo_json_count(at->min_count)));
    PGO_FOREACH (row, overview->rows) {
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

void pgo_overview_report(const struct pgo_cli *cli, const struct pgo_overview_options *options,
                         const struct pgo_contents *contents, const struct pgo_digest *digest) {
    PGO_GUARD(overview_deinit) struct overview overview;
    overview_init(&overview, digest, options);
    if (cli->json)
        pgo_json_print(json_overview(contents, digest->profile, &overview));
    else
        print_overview(options, contents, digest->profile, &overview);
}
