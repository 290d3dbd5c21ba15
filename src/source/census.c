#include "source/census.h"

enum { FIRST_SLOT_COUNT = 64 };

void pgo_census_deinit(struct pgo_census *census) {
    g_free(census->slots);
}

void pgo_census_reserve(struct pgo_census *census, size_t len) {
    struct pgo_census grown = {.slot_count = FIRST_SLOT_COUNT, .len = census->len};
    while (grown.slot_count <= 2 * len)
        grown.slot_count *= 2;
    if (grown.slot_count <= census->slot_count)
        return;
    grown.slots = g_new0(struct pgo_census_entry, grown.slot_count);
    for (size_t i = 0; i < census->slot_count; i++)
        if (census->slots[i].counts[PGO_OLD] || census->slots[i].counts[PGO_NEW])
            *pgo_census_find(&grown, census->slots[i].key) = census->slots[i];
    g_free(census->slots);
    *census = grown;
}

void pgo_candidates_deinit(struct pgo_candidates *candidates) {
    PGO_FREE(candidates->sides[PGO_OLD]);
    PGO_FREE(candidates->sides[PGO_NEW]);
}

void pgo_candidates_pair(struct pgo_candidates *candidates, enum pgo_pairing_rule rule) {
    PGO_GUARD(pgo_census_deinit) struct pgo_census census = {0};
    pgo_census_reserve(&census, candidates->sides[PGO_OLD].len);
    PGO_FOREACH (old, candidates->sides[PGO_OLD])
        pgo_census_add(&census, old->key, PGO_OLD);

    /* An entry's value is the first new candidate with its key, and `later` leads on to the others. */
    const struct pgo_candidate *news = candidates->sides[PGO_NEW].at;
    g_autofree uint32_t *later = g_new(uint32_t, candidates->sides[PGO_NEW].len);
    for (uint32_t i = candidates->sides[PGO_NEW].len; i-- > 0;) {
        struct pgo_census_entry *entry = pgo_census_find(&census, news[i].key);
        if (entry->counts[PGO_OLD]) {
            entry->counts[PGO_NEW]++;
            later[i] = entry->value;
            entry->value = i;
        }
    }

    PGO_FOREACH (old, candidates->sides[PGO_OLD]) {
        struct pgo_census_entry *entry = pgo_census_find(&census, old->key);
        if (entry->counts[PGO_NEW] == entry->counts[PGO_OLD] &&
            (rule == PGO_IF_AS_MANY || entry->counts[PGO_OLD] == 1)) {
            old->match = news[entry->value].item;
            entry->value = later[entry->value];
        }
    }
    PGO_FILTER(old, candidates->sides[PGO_OLD], old->match);
}
