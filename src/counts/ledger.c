#include "counts/ledger.h"

#include "base/saturate.h"

void pgo_ledger_deinit(struct pgo_ledger *ledger) {
    PGO_FOREACH (entry, ledger->entries) {
        g_free(entry->path);
        pgo_counts_deinit(&entry->counts);
    }
    PGO_FREE(ledger->entries);
}

int pgo_ledger_entry_compare(const struct pgo_ledger_entry *a, const struct pgo_ledger_entry *b) {
    return memcmp(&a->build_id, &b->build_id, sizeof a->build_id)
               ?: (pgo_build_id_is_known(&a->build_id) ? 0 : strcmp(a->path, b->path));
}

void pgo_ledger_add_entry(struct pgo_ledger *sum, const struct pgo_ledger_entry *term, uint64_t weight) {
    uint32_t index = PGO_PARTITION_POINT(entry, sum->entries, pgo_ledger_entry_compare(entry, term) < 0);
    if (index == sum->entries.len || pgo_ledger_entry_compare(&sum->entries.at[index], term) != 0)
        PGO_INSERT_IN(NULL, sum->entries, index, (struct pgo_ledger_entry){.build_id = term->build_id});
    struct pgo_ledger_entry *entry = &sum->entries.at[index];
    if (!entry->path || strcmp(term->path, entry->path) < 0) {
        g_free(entry->path);
        entry->path = g_strdup(term->path);
    }
    pgo_accumulate(&entry->samples, pgo_saturating_multiply(term->samples, weight));
    pgo_counts_add(&entry->counts, &term->counts, weight);
}

void pgo_ledger_add(struct pgo_ledger *sum, const struct pgo_ledger *term, uint64_t weight) {
    for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
        pgo_accumulate(&sum->samples[fate], pgo_saturating_multiply(term->samples[fate], weight));
    PGO_FOREACH (entry, term->entries)
        pgo_ledger_add_entry(sum, entry, weight);
}

void pgo_ledger_normalize(struct pgo_ledger *ledger) {
    PGO_FOREACH (entry, ledger->entries)
        pgo_counts_normalize(&entry->counts);
}
