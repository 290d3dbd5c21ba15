#include "cli/conflicts.h"
#include "cli/pair.h"
#include "cli/query.h"
#include "cli/redirect.h"
#include "profile/summary.h"

#include <inttypes.h>
#include <stdio.h>

struct options {
    struct pgo_ranking ranking;
    struct pgo_redirect redirect;
    char *function, *similarity_cutoff_text, *value_cutoff_text;
    uint64_t similarity_cutoff, value_cutoff;
    struct pgo_query query; /* for `function` */
};

static void options_deinit(struct options *o) {
    pgo_query_deinit(&o->query);
    pgo_redirect_deinit(&o->redirect);
    PGO_FREE_STRINGS(o->function, o->similarity_cutoff_text, o->value_cutoff_text);
}

static bool has_filter(const struct options *o) {
    return o->function || o->similarity_cutoff_text || o->value_cutoff_text;
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    const GOptionArg word = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        PGO_RANKING_OPTIONS(&o->ranking),
        {"function", 0, 0, word, &o->function, "List the functions whose names contain TEXT", "TEXT"},
        {"similarity-cutoff", 0, 0, word, &o->similarity_cutoff_text,
         "List the shared functions less similar than N millionths", "N"},
        {"value-cutoff", 0, 0, word, &o->value_cutoff_text,
         "List the functions with a count of at least N in TEST", "N"},
        PGO_REDIRECT_OPTION(&o->redirect),
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (cli->operand_count != PGO_SIDES)
        return pgo_cli_misuse(cli, "diff compares two profiles");
    if (o->function)
        pgo_query_init(&o->query, o->function);
    PGO_TRY(pgo_ranking_check(&o->ranking, cli, has_filter(o)));
    PGO_TRY(pgo_cli_number(cli, "similarity-cutoff", o->similarity_cutoff_text, 0, UINT32_MAX,
                           &o->similarity_cutoff));
    return pgo_cli_number(cli, "value-cutoff", o->value_cutoff_text, 0, UINT64_MAX, &o->value_cutoff);
}

static bool is_listed(struct options *o, const struct pgo_function_overlap *entry) {
    if (!has_filter(o))
        return o->ranking.all || pgo_has_moved(entry);
    return (o->value_cutoff_text && entry->is_in[PGO_TEST] &&
            entry->max_count[PGO_TEST] >= o->value_cutoff) ||
           (entry->is_in[PGO_BASE] && entry->is_in[PGO_TEST] &&
            entry->counts.similarity < (double)o->similarity_cutoff / PGO_MAX_CUTOFF) ||
           (o->function && pgo_query_mentions(&o->query, entry->function));
}

static void print_venn(const char *label, struct pgo_venn venn) {
    printf("%-22s%8.3f%%  %s shared, %s only in base, %s only in test\n", label, 100 * pgo_venn_overlap(venn),
           pgo_grouped(venn.shared).text, pgo_grouped(venn.only[PGO_BASE]).text,
           pgo_grouped(venn.only[PGO_TEST]).text);
}

static void print_report(const struct pgo_cli *cli, const struct options *o,
                         const struct pgo_overlap *overlap) {
    const struct pgo_sample_overlap *whole = &overlap->counts;
    printf("Base: %s, %s samples\n", cli->operands[PGO_BASE], pgo_grouped(whole->samples[PGO_BASE]).text);
    printf("Test: %s, %s samples\n\n", cli->operands[PGO_TEST], pgo_grouped(whole->samples[PGO_TEST]).text);
    printf("%-22s%8.3f%%\n", "Similarity", 100 * whole->similarity);
    printf("%-22s%8.3f%%  %.3f%% of base and %.3f%% of test have no counterpart\n", "Sample overlap",
           100 * pgo_share(whole->smaller, whole->larger),
           100 * pgo_share(whole->unique[PGO_BASE], whole->samples[PGO_BASE]),
           100 * pgo_share(whole->unique[PGO_TEST], whole->samples[PGO_TEST]));
    print_venn("Function overlap", overlap->functions);
    print_venn("Hot-function overlap", overlap->hot_functions);
    print_venn("Hot-block overlap", overlap->hot_records);

    if (overlap->by_function.len == 0) {
        puts(has_filter(o) ? "\nNo function matches." : "\nNo function moved.");
        return;
    }
    printf("\n%7s %8s %8s %11s %8s  %s\n", "Moved", "Base", "Test", "Similarity", "Overlap", "Function");
    for (uint32_t i = 0; i < pgo_ranking_len(&o->ranking, overlap->by_function.len); i++) {
        const struct pgo_function_overlap *entry = &overlap->by_function.at[i];
        printf("%6.2f%%", 100 * entry->moved);
        for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
            if (entry->is_in[side])
                printf(" %7.2f%%", 100 * pgo_share(entry->counts.samples[side], whole->samples[side]));
            else
                printf(" %8s", "-");
        }
        g_autofree char *label = pgo_function_label(entry->function, o->ranking.style);
        printf(" %10.2f%% %7.2f%%  %s\n", 100 * entry->counts.similarity,
               100 * pgo_share(entry->counts.smaller, entry->counts.larger), label);
    }
    pgo_ranking_print_rest(&o->ranking, overlap->by_function.len);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(options_deinit) struct options options = {0};
    PGO_TRY(parse_options(cli, &options));
    PGO_TRY(pgo_redirect_start(&options.redirect, cli));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_pair_deinit) struct pgo_pair pair = {0};
    PGO_TRY(pgo_pair_init(&pair, cli, names));
    PGO_GUARD(pgo_overlap_deinit) struct pgo_overlap overlap = {0};
    PGO_TRY(pgo_pair_compare(&pair, &cli->parallel, &overlap));
    PGO_FILTER(entry, overlap.by_function, is_listed(&options, entry));

    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&pair.profiles[PGO_BASE]->conflicts);
    pgo_conflicts_print(&pair.profiles[PGO_TEST]->conflicts);
    if (cli->json)
        pgo_json_print(pgo_pair_json(&pair, &overlap, &options.ranking));
    else
        print_report(cli, &options, &overlap);
    return pgo_redirect_commit(&options.redirect);
}

const struct pgo_command pgo_diff_command = {
    .name = "diff",
    .usage = "BASE TEST",
    .summary = "Say how alike two profiles are, and which functions moved",
    .examples = "Examples:\n"
                "  pgokit diff last-week.prof today.prof\n"
                "  pgokit diff last-week.prof today.prof --similarity-cutoff=800000\n",
    .run = run,
};
