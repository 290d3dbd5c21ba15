#include "cli/matching.h"

#include <inttypes.h>

typedef PGO_VECTOR(const struct pgo_function_outcome *) outcome_list;

static const struct {
    const char *key, *meaning;
} fates[PGO_FATES] = {
    [PGO_FATE_UNCHANGED] = {"unchanged", ""},
    [PGO_FATE_MOVED] = {"moved", ""},
    [PGO_FATE_RENAMED] = {"renamed", "  recovered under a new name"},
    [PGO_FATE_LOST] = {"lost", ""},
    [PGO_FATE_UNCHECKED] = {"unchecked", "  in functions outside the code given; left as they are"},
};

void pgo_matching_deinit(struct pgo_matching *matching) {
    g_strfreev(matching->targets);
    g_strfreev(matching->debug_folders);
    g_free(matching->old_binary);
    g_free(matching->old_source);
    g_free(matching->new_source);
}

struct pgo_evidence pgo_matching_evidence(const struct pgo_matching *matching) {
    return (struct pgo_evidence){(const char *const *)matching->targets, matching->old_binary,
                                 matching->old_source, matching->new_source,
                                 (const char *const *)matching->debug_folders};
}

bool pgo_matching_is_wanted(const struct pgo_matching *matching) {
    const struct pgo_evidence evidence = pgo_matching_evidence(matching);
    return pgo_evidence_is_given(&evidence);
}

struct pgo_error *pgo_matching_options(const struct pgo_matching *matching, const struct pgo_cli *cli,
                                       struct pgo_refresh_options *ret) {
    const struct pgo_rename_thresholds *thresholds = &matching->thresholds;
    if (!(thresholds->similarity >= 0 && thresholds->similarity <= 100))
        return pgo_cli_misuse(cli, "--rename-similarity takes 0 to 100");
    if (thresholds->calls < 0 || thresholds->sites < 0)
        return pgo_cli_misuse(cli, "--rename-min-calls and --rename-min-sites take a whole number from 0");
    *ret = (struct pgo_refresh_options){
        .evidence = pgo_matching_evidence(matching),
        .match = {matching->no_renames, *thresholds, cli->parallel},
        .keeps_code = matching->keeps_code,
    };
    return NULL;
}

struct pgo_error *pgo_matching_run(const struct pgo_matching *matching, const struct pgo_cli *cli,
                                   struct pgo_profile *profile, struct pgo_refreshed *ret) {
    struct pgo_refresh_options options;
    PGO_TRY(pgo_matching_options(matching, cli, &options));
    return pgo_refresh(profile, &options, ret);
}

/* Lists */

static const struct pgo_function_outcome *outcome_at(const void *item) {
    return *(const struct pgo_function_outcome *const *)item;
}

static int most_lost_first(const void *left, const void *right) {
    const struct pgo_function_outcome *a = outcome_at(left), *b = outcome_at(right);
    return PGO_COMPARE(b->account.samples[PGO_FATE_LOST], a->account.samples[PGO_FATE_LOST])
               ?: PGO_COMPARE(a, b);
}

static int hottest_first(const void *left, const void *right) {
    const struct pgo_function_outcome *a = outcome_at(left), *b = outcome_at(right);
    return PGO_COMPARE(pgo_account_total(&b->account), pgo_account_total(&a->account)) ?: PGO_COMPARE(a, b);
}

struct lists {
    outcome_list renames, losses, unchecked;
};

static struct lists make_lists(const struct pgo_refreshed *refreshed) {
    struct lists lists = {0};
    PGO_FOREACH (function, refreshed->functions) {
        if (function->new_name != function->name)
            PGO_PUSH(lists.renames, function);
        if (function->account.samples[PGO_FATE_LOST])
            PGO_PUSH(lists.losses, function);
        if (function->account.samples[PGO_FATE_UNCHECKED])
            PGO_PUSH(lists.unchecked, function);
    }
    PGO_SORT(lists.renames, hottest_first);
    PGO_SORT(lists.losses, most_lost_first);
    PGO_SORT(lists.unchecked, hottest_first);
    return lists;
}

static void lists_deinit(struct lists *lists) {
    PGO_FREE(lists->renames);
    PGO_FREE(lists->losses);
    PGO_FREE(lists->unchecked);
}

/* Text */

static void print_heading(FILE *stream, const char *title, outcome_list list,
                          const struct pgo_ranking *ranking) {
    if (list.len == 0)
        return;
    fprintf(stream, "\n%s: %s function%s%s\n", title, pgo_grouped(list.len).text, pgo_plural(list.len),
            pgo_ranking_len(ranking, list.len) < list.len ? ", which --all lists in full" : "");
}

static void print_row(FILE *stream, uint64_t samples, uint64_t total, const struct pgo_name *name,
                      struct pgo_label_style style, const char *remark) {
    g_autofree char *label = pgo_name_label(name, style);
    fprintf(stream, "%14s %7s  %s%s\n", pgo_grouped(samples).text, pgo_percent(samples, total).text, label,
            remark);
}

static void print_rename(FILE *stream, const struct pgo_function_outcome *function, uint64_t total,
                         struct pgo_label_style style) {
    g_autofree char *old = pgo_name_label(function->name, style),
                    *new = pgo_name_label(function->new_name, style);
    g_autofree char *remark = strcmp(old, new) == 0 ? g_strdup("") : g_strconcat(" -> ", new, NULL);
    print_row(stream, pgo_account_total(&function->account), total, function->name, style, remark);
}

static void print_llvm_staleness(FILE *stream, const struct pgo_staleness *figures, bool probes) {
    const struct pgo_tally all = figures->profiled;
    fputc('\n', stream);
    if (probes)
        fprintf(stream,
                "Checksum mismatch:    %" PRIu64 "/%" PRIu64 " functions, %" PRIu64 "/%" PRIu64 " samples\n",
                figures->other_checksum.functions, all.functions, figures->other_checksum.samples,
                all.samples);
    fprintf(stream,
            "Call graph matching:  %" PRIu64 "/%" PRIu64 " functions, %" PRIu64 "/%" PRIu64 " samples\n",
            figures->renamed.functions, all.functions, figures->renamed.samples, all.samples);
    fprintf(stream,
            "Call site mismatch:   %" PRIu64 "/%" PRIu64 " call sites, %" PRIu64 "/%" PRIu64 " samples\n",
            figures->invalid.sites, figures->call_sites, figures->invalid.samples, all.samples);
    fprintf(stream,
            "Call sites recovered: %" PRIu64 "/%" PRIu64 " call sites, %" PRIu64 "/%" PRIu64 " samples\n",
            figures->recovered.sites, figures->invalid.sites, figures->recovered.samples,
            figures->invalid.samples);
}

void pgo_matching_print(const struct pgo_matching *matching, const struct pgo_ranking *ranking,
                        const struct pgo_refreshed *refreshed, FILE *stream) {
    const uint64_t *samples = refreshed->account.samples, total = pgo_account_total(&refreshed->account);
    fprintf(stream, "Samples: %s\n", pgo_grouped(total).text);
    for (int fate = 0; fate < PGO_FATES; fate++)
        if (fate != PGO_FATE_UNCHECKED || samples[fate])
            fprintf(stream, "  %-9s %7s%s\n", fates[fate].key, pgo_percent(samples[fate], total).text,
                    samples[fate] ? fates[fate].meaning : "");

    PGO_GUARD(lists_deinit) struct lists lists = make_lists(refreshed);
    print_heading(stream, "Renamed", lists.renames, ranking);
    for (uint32_t i = 0; i < pgo_ranking_len(ranking, lists.renames.len); i++)
        print_rename(stream, lists.renames.at[i], total, ranking->style);
    print_heading(stream, "Losses", lists.losses, ranking);
    for (uint32_t i = 0; i < pgo_ranking_len(ranking, lists.losses.len); i++) {
        const struct pgo_function_outcome *function = lists.losses.at[i];
        print_row(stream, function->account.samples[PGO_FATE_LOST], total, function->name, ranking->style,
                  function->standing == PGO_FUNCTION_FOUND ? " (parts of it)" : " (not found)");
    }
    print_heading(stream, "Unchecked", lists.unchecked, ranking);
    for (uint32_t i = 0; i < pgo_ranking_len(ranking, lists.unchecked.len); i++)
        print_row(stream, lists.unchecked.at[i]->account.samples[PGO_FATE_UNCHECKED], total,
                  lists.unchecked.at[i]->name, ranking->style, "");
    if (matching->llvm_staleness)
        print_llvm_staleness(stream, &refreshed->staleness, refreshed->profile->traits.probes);
}

/* JSON */

static json_t *json_account(const struct pgo_account *account) {
    json_t *object = json_pack("{so}", "total", pgo_json_count(pgo_account_total(account)));
    for (int fate = 0; fate < PGO_FATES; fate++)
        json_object_set_new(object, fates[fate].key, pgo_json_count(account->samples[fate]));
    return object;
}

static json_t *json_list(outcome_list list, const struct pgo_ranking *ranking) {
    json_t *array = json_array();
    list.len = pgo_ranking_len(ranking, list.len);
    PGO_FOREACH (item, list) {
        const struct pgo_function_outcome *function = *item;
        json_t *object =
            pgo_json_extend(pgo_json_name(function->name),
                            json_pack("{sb so}", "found", function->standing == PGO_FUNCTION_FOUND, "samples",
                                      json_account(&function->account)));
        if (function->new_name != function->name)
            json_object_set_new(object, "new_name", pgo_json_text(function->new_name->text));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *json_call_sites(uint64_t count, uint64_t samples) {
    return json_pack("{so so}", "call_sites", pgo_json_count(count), "samples", pgo_json_count(samples));
}

static json_t *json_llvm_staleness(const struct pgo_staleness *figures) {
    return json_pack("{so so so so so so}", "profiled", pgo_json_tally(figures->profiled),
                     "checksum_mismatch", pgo_json_tally(figures->other_checksum), "call_graph_matched",
                     pgo_json_tally(figures->renamed), "call_sites", pgo_json_count(figures->call_sites),
                     "call_site_mismatch", json_call_sites(figures->invalid.sites, figures->invalid.samples),
                     "call_sites_recovered",
                     json_call_sites(figures->recovered.sites, figures->recovered.samples));
}

json_t *pgo_matching_json(const struct pgo_matching *matching, const struct pgo_ranking *ranking,
                          const struct pgo_refreshed *refreshed) {
    PGO_GUARD(lists_deinit) struct lists lists = make_lists(refreshed);
    json_t *report = json_pack("{so sf so so so}", "samples", json_account(&refreshed->account),
                               "stale_percent", pgo_account_stale_percent(&refreshed->account), "renames",
                               json_list(lists.renames, ranking), "losses", json_list(lists.losses, ranking),
                               "unchecked", json_list(lists.unchecked, ranking));
    if (matching->llvm_staleness)
        json_object_set_new(report, "llvm_staleness", json_llvm_staleness(&refreshed->staleness));
    return report;
}
