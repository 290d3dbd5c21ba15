#include "cli/show/records.h"

#include "profile/bolt_view.h"

#include <inttypes.h>
#include <stdio.h>

/* A record of either form. */
struct row {
    const char *kind;
    const uint32_t *block;  /* in YAML */
    const uint64_t *offset; /* in the block, or else in the function */
    const uint32_t *to_block;
    const struct pgo_name *to_name; /* NULL within the function */
    const uint64_t *to_offset;
    uint64_t count, mispredicts;
};

struct listing {
    struct pgo_label_style style;
    GHashTable *names_by_id;
    const struct pgo_name *unknown;
    json_t *records; /* of the current function; NULL to print them */
};

static void print_row(const struct listing *listing, const struct row *row) {
    printf("%15s %13s  %-6s ", pgo_grouped(row->count).text,
           row->mispredicts ? pgo_grouped(row->mispredicts).text : "", row->kind);
    if (row->block)
        printf(" block %" PRIu32, *row->block);
    if (row->offset)
        printf(" +0x%" PRIx64, *row->offset);
    fputs(row->to_block || row->to_name || row->to_offset ? " ->" : "", stdout);
    if (row->to_block)
        printf(" block %" PRIu32, *row->to_block);
    if (row->to_name) {
        g_autofree char *label = pgo_name_label(row->to_name, listing->style);
        printf(" %s", label);
    }
    if (row->to_offset && (*row->to_offset || !row->to_name))
        printf(" +0x%" PRIx64, *row->to_offset);
    putchar('\n');
}

static void list_row(const struct listing *listing, struct row row) {
    if (!listing->records) {
        print_row(listing, &row);
        return;
    }
    json_array_append_new(listing->records,
                          json_pack("{ss so* so* so* so* so* so so}", "kind", row.kind, "block",
                                    row.block ? pgo_json_count(*row.block) : NULL, "offset",
                                    row.offset ? pgo_json_count(*row.offset) : NULL, "to_block",
                                    row.to_block ? pgo_json_count(*row.to_block) : NULL, "to_name",
                                    row.to_name ? pgo_json_text(row.to_name->text) : NULL, "to_offset",
                                    row.to_offset ? pgo_json_count(*row.to_offset) : NULL, "count",
                                    pgo_json_count(row.count), "mispredicts",
                                    pgo_json_count(row.mispredicts)));
}

static void list_block(const struct listing *listing, const struct pgo_bolt_block *block) {
    if (block->events)
        list_row(listing, (struct row){"sample", &block->index, .count = block->events});
    PGO_FOREACH (call, block->calls) {
        const struct pgo_name *callee =
            g_hash_table_lookup(listing->names_by_id, GUINT_TO_POINTER(call->callee_id));
        list_row(listing, (struct row){"call", &block->index, &(uint64_t){call->offset},
                                       .to_name = callee ?: listing->unknown, .count = call->count,
                                       call->mispredicts});
    }
    PGO_FOREACH (edge, block->successors)
        list_row(listing, (struct row){"edge", &block->index, .to_block = &edge->to, .count = edge->count,
                                       edge->mispredicts});
}

static void list_function(const struct listing *listing, const struct pgo_bolt_function *function) {
    PGO_FOREACH (branch, function->branches) {
        bool is_edge = pgo_bolt_branch_is_local(function, branch) && branch->to.offset;
        list_row(listing, (struct row){is_edge ? "edge" : "call", .offset = &branch->from,
                                       .to_name = is_edge ? NULL : branch->to.name, &branch->to.offset,
                                       branch->count, branch->mispredicts});
    }
    PGO_FOREACH (sample, function->samples)
        list_row(listing, (struct row){"sample", .offset = &sample->offset, .count = sample->count});
    PGO_FOREACH (access, function->accesses)
        list_row(listing, (struct row){"access", .offset = &access->from, .to_name = access->to.name,
                                       &access->to.offset, access->count});
    PGO_FOREACH (block, function->blocks)
        list_block(listing, block);
}

static void print_function(const struct listing *listing, const struct pgo_bolt_function *function,
                           uint64_t total, bool is_yaml) {
    g_autofree char *label = pgo_name_label(function->name, listing->style);
    printf("%s: %s sample%s, %s %s", label, pgo_grouped(total).text, pgo_plural(total),
           pgo_grouped(function->executions).text, function->executions == 1 ? "entry" : "entries");
    if (is_yaml)
        printf("; %s block%s, hash 0x%" PRIX64, pgo_grouped(function->block_count).text,
               pgo_plural(function->block_count), function->hash);
    printf("\n%15s %13s  %s\n", "Count", "Mispredicted", "Record");
    list_function(listing, function);
}

static json_t *json_function(struct listing listing, const struct pgo_bolt_function *function, uint64_t total,
                             bool is_yaml) {
    json_t *object = pgo_json_extend(
        pgo_json_name(function->name),
        json_pack("{so so}", "total", pgo_json_count(total), "head", pgo_json_count(function->executions)));
    if (is_yaml)
        pgo_json_extend(object, json_pack("{so so}", "blocks", pgo_json_count(function->block_count), "hash",
                                          json_sprintf("0x%" PRIX64, function->hash)));
    listing.records = json_array();
    list_function(&listing, function);
    return pgo_json_extend(object, json_pack("{so}", "records", listing.records));
}

void pgo_records_report(const struct pgo_cli *cli, const struct pgo_bolt_profile *profile,
                        pgo_functions functions, struct pgo_label_style style) {
    g_autoptr(GHashTable) names_by_id = pgo_bolt_names_by_id(profile);
    const struct listing listing = {style, names_by_id,
                                    pgo_names_intern_string(profile->names, PGO_BOLT_UNKNOWN), NULL};
    bool is_yaml = profile->header.form == PGO_BOLT_YAML;
    fputs(cli->json ? "[\n" : "", stdout);
    for (uint32_t i = 0; i < functions.len; i++) {
        const struct pgo_samples *samples = &functions.at[i]->samples;
        const struct pgo_bolt_function *function = pgo_bolt_profile_find(profile, samples->name, true);
        if (i > 0)
            puts(cli->json ? "," : "");
        if (cli->json)
            pgo_json_print(json_function(listing, function, samples->total, is_yaml));
        else
            print_function(&listing, function, samples->total, is_yaml);
    }
    fputs(cli->json ? "]\n" : "", stdout);
}
