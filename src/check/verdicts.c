#include "check/verdicts.h"

#include "profile/overlap.h"

static int by_state_and_heat(const void *left, const void *right) {
    const struct pgo_bolt_verdict *a = left, *b = right;
    return PGO_COMPARE(a->state, b->state) ?: PGO_COMPARE(b->samples, a->samples) ?: pgo_name_compare(a->name, b->name);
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
    for (int state = 0; state < PGO_BOLT_STATES; state++)
        pgo_accumulate(&verdicts->samples, attachment->samples[state]);
    /* A profile may have only the numbers of entries, which are no samples. */
    verdicts->stale_percent = stale_percent(verdicts->samples ? attachment->samples : attachment->functions);
    return NULL;
}

void pgo_verdicts_deinit(struct pgo_verdicts *verdicts) {
    pgo_bolt_attachment_deinit(&verdicts->attachment);
    pgo_machine_program_destroy(verdicts->program);
    pgo_elf_deinit(&verdicts->elf);
}
