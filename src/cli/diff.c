#include "cli/conflicts.h"
#include "cli/operand.h"
#include "cli/ranking.h"
#include "format/bolt.h"
#include "format/bolt_sum.h"
#include "format/reader.h"
#include "format/sum.h"
#include "profile/bolt_view.h"
#include "profile/overlap.h"
#include "profile/rename.h"
#include "profile/summary.h"

#include <inttypes.h>
#include <stdio.h>

struct options {
    struct pgo_ranking ranking;
    char *function, *similarity_cutoff_text, *value_cutoff_text;
    uint64_t similarity_cutoff, value_cutoff;
    struct pgo_search search; /* for `function` */
};

static void options_deinit(struct options *o) {
    pgo_search_deinit(&o->search);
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
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (cli->operand_count != PGO_SIDES)
        return pgo_cli_misuse(cli, "diff compares two profiles");
    if (o->function)
        pgo_search_init(&o->search, o->function);
    PGO_TRY(pgo_ranking_check(&o->ranking, cli, has_filter(o)));
    PGO_TRY(pgo_cli_number(cli, "similarity-cutoff", o->similarity_cutoff_text, 0, UINT32_MAX,
                           &o->similarity_cutoff));
    return pgo_cli_number(cli, "value-cutoff", o->value_cutoff_text, 0, UINT64_MAX, &o->value_cutoff);
}

static bool is_listed(struct options *o, const struct pgo_function_overlap *entry) {
    /* Equal shares of different totals may differ in their last bit. */
    if (!has_filter(o))
        return o->ranking.all || entry->moved > 1e-15;
    return (o->value_cutoff_text && entry->is_in[PGO_TEST] &&
            entry->max_count[PGO_TEST] >= o->value_cutoff) ||
           (entry->is_in[PGO_BASE] && entry->is_in[PGO_TEST] &&
            entry->counts.similarity < (double)o->similarity_cutoff / PGO_MAX_CUTOFF) ||
           (o->function && pgo_search_mentions(&o->search, entry->function));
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

static json_t *json_venn(struct pgo_venn venn) {
    return json_pack("{sf so so so}", "overlap", pgo_venn_overlap(venn), "shared",
                     pgo_json_count(venn.shared), "only_base", pgo_json_count(venn.only[PGO_BASE]),
                     "only_test", pgo_json_count(venn.only[PGO_TEST]));
}

static json_t *json_side(const struct pgo_sample_overlap *counts, enum pgo_side side) {
    return json_pack("{so sf}", "samples", pgo_json_count(counts->samples[side]), "unique",
                     pgo_share(counts->unique[side], counts->samples[side]));
}

static json_t *json_counts(const struct pgo_sample_overlap *counts, json_t *sides[PGO_SIDES]) {
    return json_pack("{so so sf sf}", "base", sides[PGO_BASE], "test", sides[PGO_TEST], "similarity",
                     counts->similarity, "overlap", pgo_share(counts->smaller, counts->larger));
}

static json_t *json_function(const struct pgo_overlap *overlap, const struct pgo_function_overlap *entry) {
    json_t *sides[PGO_SIDES];
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        double share = pgo_share(entry->counts.samples[side], overlap->counts.samples[side]);
        sides[side] = entry->is_in[side] ? pgo_json_extend(json_side(&entry->counts, side),
                                                           json_pack("{sf}", "share", share))
                                         : json_null();
    }
    json_t *object =
        pgo_json_extend(pgo_json_function(entry->function), json_pack("{sf}", "moved", entry->moved));
    return pgo_json_extend(object, json_counts(&entry->counts, sides));
}

static json_t *json_report(const struct pgo_cli *cli, const struct options *o,
                           const struct pgo_overlap *overlap) {
    json_t *sides[PGO_SIDES], *moved = json_array();
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        sides[side] = pgo_json_extend(json_pack("{so}", "path", pgo_json_text(cli->operands[side])),
                                      json_side(&overlap->counts, side));
    for (uint32_t i = 0; i < pgo_ranking_len(&o->ranking, overlap->by_function.len); i++)
        json_array_append_new(moved, json_function(overlap, &overlap->by_function.at[i]));
    return pgo_json_extend(json_counts(&overlap->counts, sides),
                           json_pack("{so so so so}", "functions", json_venn(overlap->functions),
                                     "hot_functions", json_venn(overlap->hot_functions), "hot_blocks",
                                     json_venn(overlap->hot_records), "moved", moved));
}

/* The two profiles, in the terms in which they are compared. */
struct pair {
    struct pgo_operand inputs[PGO_SIDES];
    struct pgo_profile *profiles[PGO_SIDES];
};

static void pair_deinit(struct pair *pair) {
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        pgo_profile_destroy(pair->profiles[side]);
        pgo_operand_deinit(&pair->inputs[side]);
    }
}

static struct pgo_error *read_samples(const struct pgo_cli *cli, struct pair *pair) {
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        PGO_TRY(pgo_profile_read_file(pair->inputs[side].names, &pair->inputs[side].file, &cli->parallel,
                                      NULL, &pair->profiles[side]));
        pgo_operand_deinit(&pair->inputs[side]);
    }
    pgo_profile_recover_names(pair->profiles[PGO_BASE], pair->profiles[PGO_TEST]);
    pgo_profile_recover_names(pair->profiles[PGO_TEST], pair->profiles[PGO_BASE]);
    return NULL;
}

static struct pgo_error *read_bolt(const struct pgo_cli *cli, struct pair *pair) {
    PGO_OWNED(pgo_bolt_profile) *base = NULL;
    PGO_OWNED(pgo_bolt_profile) *test = NULL;
    PGO_TRY(pgo_bolt_read(pair->inputs[PGO_BASE].names, &pair->inputs[PGO_BASE].file, &base));
    PGO_TRY(pgo_bolt_read(pair->inputs[PGO_TEST].names, &pair->inputs[PGO_TEST].file, &test));
    pair->profiles[PGO_BASE] = pgo_bolt_view(base);
    pair->profiles[PGO_TEST] = pgo_bolt_view(test);
    return pgo_bolt_check_comparable(&base->header, cli->operands[PGO_BASE], &test->header,
                                     cli->operands[PGO_TEST]);
}

static struct pgo_error *pair_init(struct pair *pair, const struct pgo_cli *cli, struct pgo_names *names) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(const struct pgo_cli *, struct pair *) = {
        [PGO_FAMILY_SAMPLES] = read_samples, [PGO_FAMILY_BOLT] = read_bolt};
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        PGO_TRY(pgo_operand_init(&pair->inputs[side], names, cli->operands[side]));
        if (!by_family[pair->inputs[side].family])
            return pgo_operand_refuse(cli, &pair->inputs[side]);
    }
    enum pgo_family family = pair->inputs[PGO_BASE].family;
    if (family != pair->inputs[PGO_TEST].family)
        return pgo_mismatch("counts machine code, for BOLT", family == PGO_FAMILY_BOLT,
                            cli->operands[PGO_BASE], cli->operands[PGO_TEST],
                            "compare two profiles for the same tool");
    return by_family[family](cli, pair);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(options_deinit) struct options options = {0};
    PGO_TRY(parse_options(cli, &options));
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pair_deinit) struct pair pair = {0};
    PGO_TRY(pair_init(&pair, cli, names));
    struct pgo_profile *base = pair.profiles[PGO_BASE], *test = pair.profiles[PGO_TEST];

    PGO_GUARD(pgo_overlap_deinit) struct pgo_overlap overlap;
    pgo_overlap_init(&overlap, base, test, &cli->parallel);
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        if (overlap.counts.samples[side] == 0)
            return pgo_error_advise(
                pgo_error_create("%s: the profile has no samples to compare", cli->operands[side]),
                "record a run in which the program does work");
    PGO_TRY(pgo_traits_check_comparable(base->traits, cli->operands[PGO_BASE], test->traits,
                                        cli->operands[PGO_TEST]));
    PGO_FILTER(entry, overlap.by_function, is_listed(&options, entry));

    pgo_cli_end_progress(cli);
    pgo_conflicts_print(&base->conflicts);
    pgo_conflicts_print(&test->conflicts);
    if (cli->json)
        pgo_json_print(json_report(cli, &options, &overlap));
    else
        print_report(cli, &options, &overlap);
    return NULL;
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
