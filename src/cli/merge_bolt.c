/* Merges BOLT's profiles. */
#include "cli/label.h"
#include "cli/merge.h"
#include "format/bolt.h"
#include "format/bolt_sum.h"

#include <stdio.h>

static void report(const struct pgo_merge *merge, const struct pgo_bolt_sum *sum, const char *not_in_format) {
    struct pgo_merged merged = {.skipped = sum->skipped, .not_in_format = not_in_format};
    uint64_t max_count = 0;
    PGO_FOREACH (function, sum->profile->functions) {
        uint64_t count = pgo_bolt_function_max_count(*function);
        max_count = MAX(max_count, count);
        merged.functions += (*function)->is_symbol;
        merged.saturated += count == UINT64_MAX;
    }
    if (max_count > INT64_MAX && sum->profile->header.form == PGO_BOLT_FDATA)
        g_ptr_array_add(sum->warnings, g_strdup("llvm-bolt reads no fdata with a count above 2^63 - 1"));
    if (merge->cli->json) {
        json_t *warnings = json_array();
        for (unsigned i = 0; i < sum->warnings->len; i++)
            json_array_append_new(warnings, pgo_json_text(sum->warnings->pdata[i]));
        pgo_json_print(pgo_json_extend(pgo_merge_json(merge, &merged, json_object()),
                                       json_pack("{so}", "warnings", warnings)));
        return;
    }
    pgo_merge_print(merge, &merged);
    for (unsigned i = 0; i < sum->warnings->len; i++)
        fprintf(stderr, "pgokit: %s\n", (const char *)sum->warnings->pdata[i]);
}

struct pgo_error *pgo_merge_bolt(struct pgo_merge *merge) {
    PGO_GUARD(pgo_bolt_sum_deinit) struct pgo_bolt_sum sum = {0};
    PGO_TRY(pgo_bolt_sum_init(&sum, merge->names, merge->inputs, merge->skip_bad, &merge->cli->parallel));
    const struct pgo_bolt_header *header = &sum.profile->header;
    const struct pgo_format *own = pgo_bolt_format(header->form);
    if (merge->format && merge->format != own)
        return pgo_error_advise(pgo_error_create("only the binary can turn %s into %s", pgo_format_name(own),
                                                 pgo_format_name(merge->format)),
                                PGO_BOLT_CONVERSION_REMEDY);
    merge->format = own;
    g_autofree char *unknown =
        header->skipped_key ? g_strdup_printf("unknown keys such as `%s`", header->skipped_key) : NULL;
    if (unknown && !merge->lossy)
        return pgo_error_advise(
            pgo_error_create("%s: not replaced: it would lose %s", merge->output, unknown),
            "write elsewhere, or pass --lossy");
    PGO_TRY(pgo_bolt_write(sum.profile, merge->output));
    pgo_cli_end_progress(merge->cli);
    report(merge, &sum, unknown);
    return NULL;
}
