#include "cli/verdicts.h"

#include "profile/bolt.h"
#include "profile/overlap.h"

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

static int by_state_and_heat(const void *left, const void *right) {
    const struct pgo_bolt_verdict *a = left, *b = right;
    return PGO_COMPARE(a->state, b->state) ?: PGO_COMPARE(b->samples, a->samples) ?: pgo_name_compare(a->name, b->name);
}

static uint64_t sum_of(const uint64_t by_state[PGO_BOLT_STATES]) {
    uint64_t sum = 0;
    for (int state = 0; state < PGO_BOLT_STATES; state++)
        pgo_accumulate(&sum, by_state[state]);
    return sum;
}

static double stale_percent(const uint64_t by_state[PGO_BOLT_STATES]) {
    uint64_t unfit = pgo_saturating_add(by_state[PGO_BOLT_STALE], by_state[PGO_BOLT_IGNORED]);
    return 100 * pgo_share(unfit, pgo_saturating_add(unfit, by_state[PGO_BOLT_VALID]));
}

struct pgo_error *pgo_verdicts_init(struct pgo_verdicts *verdicts, const struct pgo_bolt_profile *profile,
                                    const char *binary, const struct pgo_bolt_attach_options *options) {
    struct pgo_bolt_attachment *attachment = &verdicts->attachment;
    PGO_TRY(pgo_elf_init(&verdicts->elf, binary));
    PGO_TRY(pgo_machine_program_create(&verdicts->elf, profile->names, &verdicts->program));
    PGO_TRY(pgo_bolt_attach(profile, verdicts->program, options, attachment));
    PGO_SORT(attachment->verdicts, by_state_and_heat);
    /* A profile may have only the numbers of entries, which are no samples. */
    verdicts->stale_percent =
        stale_percent(sum_of(attachment->samples) ? attachment->samples : attachment->functions);
    return NULL;
}

void pgo_verdicts_deinit(struct pgo_verdicts *verdicts) {
    pgo_bolt_attachment_deinit(&verdicts->attachment);
    pgo_machine_program_destroy(verdicts->program);
    pgo_elf_deinit(&verdicts->elf);
}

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
    uint64_t total = sum_of(attachment->samples);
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
