#include "cli/tree.h"

#include <inttypes.h>
#include <stdio.h>

struct printer {
    bool probes;
    struct pgo_label_style style;
};

static void print_metadata(const struct printer *printer, const struct pgo_samples *samples) {
    if (printer->probes)
        printf(", checksum %" PRIu64, samples->checksum);
    if (samples->attributes & PGO_WAS_INLINED)
        fputs(", was inlined", stdout);
    if (samples->attributes & PGO_SHOULD_BE_INLINED)
        fputs(", should be inlined", stdout);
    if (samples->attributes & PGO_DUPLICATED_INTO_BASE)
        fputs(", also in its own profile", stdout);
    putchar('\n');
}

static void start_row(uint64_t count, int depth, struct pgo_location location) {
    printf("%15s  %*s%s", pgo_grouped(count).text, 2 * depth, "", pgo_location_numeral(location).text);
}

static void print_target(const struct printer *printer, const char *verb, const struct pgo_target *target,
                         int depth) {
    g_autofree char *label = pgo_name_label(target->name, printer->style);
    start_row(target->count, depth, target->location);
    printf(" %s %s\n", verb, label);
}

/* The kinds of record, in the order in which they are shown at one location. */
enum kind { LINE, TARGET, VTABLE, INLINEE, KINDS };

/* The kind whose next record comes first, or KINDS at the end. */
static enum kind next_kind(const struct pgo_samples *samples, const uint32_t next[KINDS]) {
    const struct pgo_location *locations[KINDS] = {
        next[LINE] < samples->lines.len ? &samples->lines.at[next[LINE]].location : NULL,
        next[TARGET] < samples->targets.len ? &samples->targets.at[next[TARGET]].location : NULL,
        next[VTABLE] < samples->vtables.len ? &samples->vtables.at[next[VTABLE]].location : NULL,
        next[INLINEE] < samples->inlinees.len ? &samples->inlinees.at[next[INLINEE]]->call_site : NULL,
    };
    enum kind first = KINDS;
    for (enum kind kind = LINE; kind < KINDS; kind++)
        if (locations[kind] &&
            (first == KINDS || pgo_location_compare(*locations[kind], *locations[first]) < 0))
            first = kind;
    return first;
}

static void print_records(const struct printer *printer, const struct pgo_samples *samples, int depth) {
    uint32_t next[KINDS] = {0};
    for (enum kind kind; (kind = next_kind(samples, next)) != KINDS;) {
        uint32_t i = next[kind]++;
        if (kind == LINE) {
            start_row(samples->lines.at[i].count, depth, samples->lines.at[i].location);
            putchar('\n');
        } else if (kind == TARGET) {
            print_target(printer, "calls", &samples->targets.at[i], depth);
        } else if (kind == VTABLE) {
            print_target(printer, "uses", &samples->vtables.at[i], depth);
        } else {
            const struct pgo_samples *inlinee = samples->inlinees.at[i];
            g_autofree char *label = pgo_name_label(inlinee->name, printer->style);
            printf("%15s  %*s%s inlines %s: total %s", "", 2 * depth, "",
                   pgo_location_numeral(inlinee->call_site).text, label, pgo_grouped(inlinee->total).text);
            print_metadata(printer, inlinee);
            print_records(printer, inlinee, depth + 1);
        }
    }
}

void pgo_tree_print(const struct pgo_function *function, bool probes, struct pgo_label_style style) {
    struct printer printer = {probes, style};
    g_autofree char *label = pgo_function_label(function, style);
    printf("%s: total %s, entries %s", label, pgo_grouped(function->samples.total).text,
           pgo_grouped(function->samples.head).text);
    print_metadata(&printer, &function->samples);
    printf("%15s  %s\n", "Count", probes ? "Probe" : "Line");
    print_records(&printer, &function->samples, 0);
}

static json_t *json_counted(json_t *object, struct pgo_location location, uint64_t count) {
    return pgo_json_extend(pgo_json_locate(object, location),
                           json_pack("{so}", "count", pgo_json_count(count)));
}

static json_t *json_targets(pgo_targets targets) {
    json_t *list = json_array();
    PGO_FOREACH (target, targets)
        json_array_append_new(list,
                              json_counted(pgo_json_name(target->name), target->location, target->count));
    return list;
}

static json_t *json_samples(json_t *object, const struct pgo_samples *samples, bool probes) {
    json_t *lines = json_array(), *inlinees = json_array();
    PGO_FOREACH (line, samples->lines)
        json_array_append_new(lines, json_counted(json_object(), line->location, line->count));
    PGO_FOREACH (inlinee, samples->inlinees)
        json_array_append_new(
            inlinees, json_samples(pgo_json_locate(pgo_json_name((*inlinee)->name), (*inlinee)->call_site),
                                   *inlinee, probes));
    return pgo_json_extend(object,
                           json_pack("{so so* sI so so so so}", "total", pgo_json_count(samples->total),
                                     "checksum", probes ? pgo_json_checksum(samples->checksum) : NULL,
                                     "attributes", (json_int_t)samples->attributes, "lines", lines, "calls",
                                     json_targets(samples->targets), "vtables",
                                     json_targets(samples->vtables), "inlinees", inlinees));
}

json_t *pgo_json_tree(const struct pgo_function *function, bool probes) {
    json_t *object = pgo_json_extend(pgo_json_function(function),
                                     json_pack("{so}", "head", pgo_json_count(function->samples.head)));
    return json_samples(object, &function->samples, probes);
}
