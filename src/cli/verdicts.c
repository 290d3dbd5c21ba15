#include "cli/verdicts.h"

#include <stdio.h>

static const struct {
    const char *key, *label, *title;
} states[PGO_BOLT_STATES] = {
    [PGO_BOLT_VALID] = {"valid", "valid", "Valid"},
    [PGO_BOLT_STALE] = {"stale", "stale", "Stale, which `pgokit refresh` repairs"},
    [PGO_BOLT_NO_CFG] = {"no_cfg", "no CFG", "Without a CFG, so that the profile cannot be used"},
    [PGO_BOLT_IGNORED] = {"ignored", "ignored", "Ignored"},
    [PGO_BOLT_UNVERIFIED] = {"unverified", "unverified", "Unverified"},
};

static void print_list(const struct pgo_bolt_verdict *first, uint32_t count, uint64_t total,
                       const struct pgo_ranking *ranking) {
    printf("\n%s: %s function%s\n", states[first->state].title, pgo_grouped(count).text, pgo_plural(count));
    for (const struct pgo_bolt_verdict *verdict = first; verdict < first + pgo_ranking_len(ranking, count);
         verdict++) {
        g_autofree char *label = pgo_name_label(verdict->name, ranking->style);
        printf("%14s %7s  %s%s%s\n", pgo_grouped(verdict->samples).text,
               pgo_percent(verdict->samples, total).text, label, verdict->reason ? ": " : "",
               verdict->reason ?: "");
    }
    pgo_ranking_print_rest(ranking, count);
}

void pgo_verdicts_print(const struct pgo_verdicts *verdicts, const struct pgo_ranking *ranking) {
    const struct pgo_bolt_attachment *attachment = &verdicts->attachment;
    uint64_t total = verdicts->samples;
    printf("\nStale: %.1f%%\n  %-10s %10s %8s\n", verdicts->stale_percent, "", "Functions", "Samples");
    for (int state = 0; state < PGO_BOLT_STATES; state++)
        printf("  %-10s %10s %8s\n", states[state].label, pgo_grouped(attachment->functions[state]).text,
               pgo_percent(attachment->samples[state], total).text);
    for (uint32_t i = 0, count; i < attachment->verdicts.len; i += count) {
        const struct pgo_bolt_verdict *first = &attachment->verdicts.at[i];
        count = PGO_PARTITION_POINT(verdict, attachment->verdicts, verdict->state <= first->state) - i;
        if (first->state != PGO_BOLT_VALID || ranking->all)
            print_list(first, count, total, ranking);
    }
}

json_t *pgo_verdicts_json(const struct pgo_verdicts *verdicts, const struct pgo_ranking *ranking) {
    const struct pgo_bolt_attachment *attachment = &verdicts->attachment;
    json_t *report = json_object(), *samples = json_object(), *functions = json_array();
    for (int state = 0; state < PGO_BOLT_STATES; state++) {
        json_object_set_new(report, states[state].key, pgo_json_count(attachment->functions[state]));
        json_object_set_new(samples, states[state].key, pgo_json_count(attachment->samples[state]));
    }
    int listed[PGO_BOLT_STATES] = {0};
    PGO_FOREACH (verdict, attachment->verdicts)
        if (listed[verdict->state]++ < ranking->top)
            json_array_append_new(
                functions,
                pgo_json_extend(pgo_json_name(verdict->name),
                                json_pack("{ss so so}", "state", states[verdict->state].key, "reason",
                                          verdict->reason ? pgo_json_text(verdict->reason) : json_null(),
                                          "samples", pgo_json_count(verdict->samples))));
    return pgo_json_extend(report,
                           json_pack("{so sf so so}", "binary_functions",
                                     pgo_json_count(attachment->binary_functions), "stale_percent",
                                     verdicts->stale_percent, "samples", samples, "functions", functions));
}
