#include "refresh/staleness.h"

enum call_state { NO_CALL, VALID, INVALID, RECOVERED };

/* LLVM ignores lines before the declaration. */
enum { NEGATIVE_OFFSET = 0x8000 };

/* LLVM calls a site with several targets an indirect call, and compares the name of a single one literally.
 */
static enum call_state state_of(const struct pgo_correspondence *correspondence,
                                const struct pgo_counterpart *counterpart, uint32_t index) {
    const struct pgo_site *old = index == PGO_NO_SITE ? NULL : &counterpart->old->sites.at[index];
    if (!old || old->callees.len == 0 || old->location.line_offset & NEGATIVE_OFFSET ||
        counterpart->standing != PGO_FUNCTION_FOUND)
        return NO_CALL;
    uint32_t same = pgo_outline_site_at(counterpart->new, old->location);
    const struct pgo_site *new = same == PGO_NO_SITE ? NULL : &counterpart->new->sites.at[same];
    if (new && (old->callees.len > 1 ? new->kind == PGO_SITE_INDIRECT_CALL
                                     : pgo_site_calls(new, old->callees.at[0])))
        return VALID;
    const struct pgo_site *now = pgo_counterpart_place(counterpart, index).site;
    return now && pgo_relate_calls(&correspondence->glossary, old, now) != PGO_CALLS_DIFFER ? RECOVERED
                                                                                            : INVALID;
}

static enum call_state count_at(struct pgo_staleness *staleness,
                                const struct pgo_correspondence *correspondence,
                                const struct pgo_counterpart *counterpart, struct pgo_location location,
                                uint64_t count) {
    enum call_state state =
        state_of(correspondence, counterpart, pgo_outline_site_at(counterpart->old, location));
    if (state >= INVALID)
        pgo_accumulate(&staleness->invalid.samples, count);
    if (state == RECOVERED)
        pgo_accumulate(&staleness->recovered.samples, count);
    return state;
}

static void count_calls(struct pgo_staleness *staleness, const struct pgo_correspondence *correspondence,
                        const struct pgo_samples *samples) {
    const struct pgo_counterpart *counterpart = pgo_counterpart_of(correspondence, samples->name);
    if (counterpart->standing != PGO_FUNCTION_FOUND)
        return;
    PGO_FOREACH (line, samples->lines)
        count_at(staleness, correspondence, counterpart, line->location, line->count);
    PGO_FOREACH (inlinee, samples->inlinees)
        if (count_at(staleness, correspondence, counterpart, (*inlinee)->call_site, (*inlinee)->total) <
            INVALID)
            count_calls(staleness, correspondence, *inlinee);
}

/* Returns whether the function itself has another checksum. */
static bool count_checksums(struct pgo_staleness *staleness, const struct pgo_correspondence *correspondence,
                            const struct pgo_samples *samples) {
    const struct pgo_counterpart *counterpart = pgo_counterpart_of(correspondence, samples->name);
    if (counterpart->standing != PGO_FUNCTION_FOUND)
        return false;
    if (samples->checksum != counterpart->new->checksum) {
        pgo_accumulate(&staleness->other_checksum.samples, samples->total);
        return true;
    }
    PGO_FOREACH (inlinee, samples->inlinees)
        count_checksums(staleness, correspondence, *inlinee);
    return false;
}

static bool is_renamed(const struct pgo_counterpart *counterpart) {
    return counterpart->standing == PGO_FUNCTION_FOUND && counterpart->new->name != counterpart->old->name;
}

static void count_renamed(struct pgo_staleness *staleness, const struct pgo_correspondence *correspondence,
                          const struct pgo_samples *samples) {
    if (is_renamed(pgo_counterpart_of(correspondence, samples->name)))
        pgo_accumulate(&staleness->renamed.samples, samples->total);
    else
        PGO_FOREACH (inlinee, samples->inlinees)
            count_renamed(staleness, correspondence, *inlinee);
}

struct pgo_staleness pgo_measure_staleness(const struct pgo_profile *profile,
                                           const struct pgo_correspondence *correspondence) {
    struct pgo_staleness staleness = {0};
    PGO_FOREACH (function, profile->functions) {
        const struct pgo_samples *samples = &(*function)->samples;
        const struct pgo_counterpart *counterpart = pgo_counterpart_of(correspondence, samples->name);
        if ((*function)->context.len || counterpart->standing != PGO_FUNCTION_FOUND)
            continue;
        pgo_tally_add(&staleness.profiled, samples->total);
        count_renamed(&staleness, correspondence, samples);
        staleness.other_checksum.functions += count_checksums(&staleness, correspondence, samples);
        for (uint32_t i = 0; i < counterpart->old->sites.len; i++) {
            enum call_state state = state_of(correspondence, counterpart, i);
            staleness.call_sites += state != NO_CALL;
            staleness.invalid.sites += state >= INVALID;
            staleness.recovered.sites += state == RECOVERED;
        }
        count_calls(&staleness, correspondence, samples);
    }
    for (uint32_t i = 0; i < correspondence->old->all.len; i++)
        staleness.renamed.functions +=
            correspondence->old->all.at[i]->is_profiled && is_renamed(&correspondence->counterparts[i]);
    return staleness;
}
