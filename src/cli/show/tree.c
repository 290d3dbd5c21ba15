/* A profile has millions of records, so they do not go through printf(). */
#include "cli/show/tree.h"

enum { COUNT_WIDTH = 15 };

struct printer {
    bool probes;
    struct pgo_labels labels;
    struct pgo_buffer out;
};

static void put_number(struct printer *printer, const char *lead, uint64_t number) {
    pgo_buffer_string(&printer->out, lead);
    pgo_buffer_string(&printer->out, pgo_grouped(number).text);
}

static void put_name(struct printer *printer, const char *lead, const struct pgo_name *name) {
    pgo_buffer_string(&printer->out, lead);
    pgo_buffer_string(&printer->out, pgo_labels_name(&printer->labels, name));
}

static void put_metadata(struct printer *printer, const struct pgo_samples *samples) {
    struct pgo_buffer *out = &printer->out;
    if (printer->probes) {
        pgo_buffer_string(out, ", checksum ");
        pgo_buffer_decimal(out, samples->checksum);
    }
    if (samples->attributes & PGO_WAS_INLINED)
        pgo_buffer_string(out, ", was inlined");
    if (samples->attributes & PGO_SHOULD_BE_INLINED)
        pgo_buffer_string(out, ", should be inlined");
    if (samples->attributes & PGO_DUPLICATED_INTO_BASE)
        pgo_buffer_string(out, ", also in its own profile");
}

/* Starts a line. `count` may be NULL. */
static void start_row(struct pgo_buffer *out, const uint64_t *count, size_t depth,
                      struct pgo_location location) {
    struct pgo_numeral numeral;
    size_t len = count ? pgo_put_grouped(numeral.text, *count) - numeral.text : 0;
    size_t count_end = MAX(len, COUNT_WIDTH), width = count_end + 2 + 2 * depth;
    char *at = pgo_buffer_room(out, 1 + width + PGO_MAX_LOCATION_SIZE);
    *at++ = '\n';
    memset(at, ' ', width);
    pgo_put_bytes(at + count_end - len, numeral.text, len);
    pgo_buffer_end_at(out, pgo_put_location(at + width, location));
}

static void put_target(struct printer *printer, const char *verb, const struct pgo_target *target,
                       size_t depth) {
    start_row(&printer->out, &target->count, depth, target->location);
    put_name(printer, verb, target->name);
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

static void put_records(struct printer *printer, const struct pgo_samples *samples, size_t depth) {
    uint32_t next[KINDS] = {0};
    for (enum kind kind; (kind = next_kind(samples, next)) != KINDS;) {
        uint32_t i = next[kind]++;
        if (kind == LINE) {
            start_row(&printer->out, &samples->lines.at[i].count, depth, samples->lines.at[i].location);
        } else if (kind == TARGET) {
            put_target(printer, " calls ", &samples->targets.at[i], depth);
        } else if (kind == VTABLE) {
            put_target(printer, " uses ", &samples->vtables.at[i], depth);
        } else {
            const struct pgo_samples *inlinee = samples->inlinees.at[i];
            start_row(&printer->out, NULL, depth, inlinee->call_site);
            put_name(printer, " inlines ", inlinee->name);
            put_number(printer, ": total ", inlinee->total);
            put_metadata(printer, inlinee);
            put_records(printer, inlinee, depth + 1);
        }
        pgo_print_if_full(&printer->out);
    }
}

void pgo_trees_print(const struct pgo_profile *profile, struct pgo_label_style style) {
    PGO_LOCAL(pgo_functions, functions);
    functions = pgo_profile_hottest_first(profile);
    bool probes = profile->traits.probes;
    struct printer printer = {probes, .labels.style = style};
    PGO_FOREACH (function, functions) {
        const struct pgo_samples *samples = &(*function)->samples;
        pgo_buffer_string(&printer.out, function > functions.at ? "\n" : "");
        pgo_labels_put_function(&printer.labels, *function, &printer.out);
        put_number(&printer, ": total ", samples->total);
        put_number(&printer, ", entries ", samples->head);
        put_metadata(&printer, samples);
        pgo_buffer_string(&printer.out, probes ? "\n          Count  Probe" : "\n          Count  Line");
        put_records(&printer, samples, 0);
        pgo_buffer_string(&printer.out, "\n");
        pgo_print_if_full(&printer.out);
    }
    pgo_print_and_free(&printer.out);
    pgo_labels_deinit(&printer.labels);
}
