#include "cli/conflicts.h"

#include <inttypes.h>
#include <stdio.h>

static int by_version(const void *left, const void *right) {
    const struct pgo_conflict *a = left, *b = right;
    return pgo_name_compare(a->name, b->name) ?: PGO_COMPARE(a->checksum, b->checksum) ?: PGO_COMPARE(a->kept_checksum, b->kept_checksum);
}

static int largest_first(const void *left, const void *right) {
    const struct pgo_conflict *a = left, *b = right;
    return PGO_COMPARE(b->samples, a->samples) ?: by_version(a, b);
}

static void gather(pgo_conflicts *conflicts) {
    PGO_SORT(*conflicts, by_version);
    uint32_t kept = 0;
    PGO_FOREACH (conflict, *conflicts) {
        if (kept && by_version(&conflicts->at[kept - 1], conflict) == 0)
            pgo_accumulate(&conflicts->at[kept - 1].samples, conflict->samples);
        else
            conflicts->at[kept++] = *conflict;
    }
    conflicts->len = kept;
    PGO_SORT(*conflicts, largest_first);
}

void pgo_conflicts_print(pgo_conflicts *conflicts) {
    enum { MOST_SHOWN = 10 };
    if (conflicts->len == 0)
        return;
    gather(conflicts);
    struct pgo_tally all = {0};
    PGO_FOREACH (conflict, *conflicts)
        pgo_tally_add(&all, conflict->samples);
    fprintf(stderr, "pgokit: left out %s samples of %s function version%s: another checksum has more\n",
            pgo_grouped(all.samples).text, pgo_grouped(all.functions).text, pgo_plural(all.functions));
    for (const struct pgo_conflict *conflict = conflicts->at;
         conflict < conflicts->at + MIN(conflicts->len, MOST_SHOWN); conflict++) {
        g_autofree char *label = pgo_name_label(conflict->name, (struct pgo_label_style){.brief = true});
        fprintf(stderr, "  %s: %s samples with checksum %" PRIu64 "; kept %" PRIu64 "\n", label,
                pgo_grouped(conflict->samples).text, conflict->checksum, conflict->kept_checksum);
    }
    if (conflicts->len > MOST_SHOWN)
        fputs("  ...; `pgokit merge --json` lists them all\n", stderr);
}

json_t *pgo_json_conflicts(pgo_conflicts *conflicts) {
    gather(conflicts);
    json_t *list = json_array();
    PGO_FOREACH (conflict, *conflicts) {
        json_t *facts = json_pack("{so so so}", "checksum", pgo_json_checksum(conflict->checksum),
                                  "kept_checksum", pgo_json_checksum(conflict->kept_checksum), "samples",
                                  pgo_json_count(conflict->samples));
        json_array_append_new(list, pgo_json_extend(pgo_json_name(conflict->name), facts));
    }
    return list;
}
