#include "cli/show/ledger.h"

#include "base/saturate.h"
#include "cli/print.h"
#include "format/counts.h"

#include <stdio.h>

static uint64_t count_dropped(const struct pgo_ledger *ledger) {
    uint64_t dropped = 0;
    for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
        pgo_accumulate(&dropped, fate == PGO_SAMPLE_USED ? 0 : ledger->samples[fate]);
    return dropped;
}

static void print_ledger(const struct pgo_ledger *ledger, size_t size) {
    printf("Format     counts, %s bytes\n", pgo_grouped(size).text);
    printf("Samples    %s used, %s dropped\n", pgo_grouped(ledger->samples[PGO_SAMPLE_USED]).text,
           pgo_grouped(count_dropped(ledger)).text);
    printf("\n%15s %11s %11s  %-40s  %s\n", "Samples", "Traces", "Addresses", "Build id", "Binary");
    PGO_FOREACH (entry, ledger->entries)
        printf("%15s %11s %11s  %-40s  %s\n", pgo_grouped(entry->samples).text,
               pgo_grouped(entry->counts.traces.len).text, pgo_grouped(entry->counts.hits.len).text,
               pgo_build_id_text(&entry->build_id).text, entry->path);
}

static json_t *json_ledger(const struct pgo_ledger *ledger, size_t size) {
    json_t *binaries = json_array();
    PGO_FOREACH (entry, ledger->entries)
        json_array_append_new(
            binaries,
            json_pack(
                "{so ss? so so so so}", "path", pgo_json_text(entry->path), "build_id",
                pgo_build_id_is_known(&entry->build_id) ? pgo_build_id_text(&entry->build_id).text : NULL,
                "samples", pgo_json_count(entry->samples), "traces", pgo_json_count(entry->counts.traces.len),
                "addresses", pgo_json_count(entry->counts.hits.len), "contexts",
                pgo_json_count(entry->counts.contexts.stacks.len)));
    return json_pack("{ss so so so so}", "format", "counts", "bytes", pgo_json_count(size), "samples",
                     pgo_json_count(ledger->samples[PGO_SAMPLE_USED]), "dropped_samples",
                     pgo_json_count(count_dropped(ledger)), "binaries", binaries);
}

struct pgo_error *pgo_ledger_report(const struct pgo_cli *cli, const struct pgo_file *file) {
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger ledger = {0};
    PGO_TRY(pgo_ledger_read(file, &ledger));
    if (cli->json)
        pgo_json_print(json_ledger(&ledger, file->size));
    else
        print_ledger(&ledger, file->size);
    return NULL;
}
