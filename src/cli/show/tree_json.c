/* Having Jansson build every record would take twenty times as long as reading them, so it only escapes
 * strings. A record takes one line, and nothing is indented. */
#include "cli/show/tree.h"

struct printer {
    bool probes;
    GHashTable *members; /* by name: those of pgo_json_name(), as text */
    struct pgo_buffer out;
};

static void put_number(struct printer *printer, const char *lead, uint64_t number) {
    pgo_buffer_string(&printer->out, lead);
    pgo_buffer_decimal(&printer->out, number);
    /* As in pgo_json_count(): many readers refuse a larger integer. */
    if (number > INT64_MAX)
        pgo_buffer_string(&printer->out, ".0");
}

static void put_string(struct pgo_buffer *out, const char *lead, const char *text) {
    pgo_buffer_string(out, lead);
    const char *plain_end = text;
    while (g_ascii_isprint(*plain_end) && *plain_end != '"' && *plain_end != '\\')
        plain_end++;
    if (*plain_end) {
        json_auto_t *value = pgo_json_text(text);
        g_autofree char *quoted = json_dumps(value, JSON_ENCODE_ANY);
        pgo_buffer_string(out, quoted);
        return;
    }
    pgo_buffer_string(out, "\"");
    pgo_buffer_string(out, text);
    pgo_buffer_string(out, "\"");
}

static char *spell_members(const struct pgo_name *name) {
    g_autofree char *demangled = pgo_name_demangle(name);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer members = {0};
    put_string(&members, "\"name\": ", name->text);
    put_string(&members, ", \"demangled\": ", demangled);
    return g_strndup(members.at, members.len);
}

static void put_name(struct printer *printer, const struct pgo_name *name) {
    char *members = g_hash_table_lookup(printer->members, name);
    if (!members) {
        members = spell_members(name);
        g_hash_table_insert(printer->members, (void *)name, members);
    }
    pgo_buffer_string(&printer->out, members);
    pgo_buffer_string(&printer->out, ", ");
}

/* Starts an object in a list. `name` may be NULL. */
static void start_record(struct printer *printer, bool is_first, const struct pgo_name *name,
                         struct pgo_location location) {
    pgo_print_if_full(&printer->out);
    pgo_buffer_string(&printer->out, is_first ? "\n{" : ",\n{");
    if (name)
        put_name(printer, name);
    put_number(printer, "\"line\": ", location.line_offset);
    put_number(printer, ", \"discriminator\": ", location.discriminator);
}

static void put_targets(struct printer *printer, const char *lead, pgo_targets targets) {
    pgo_buffer_string(&printer->out, lead);
    PGO_FOREACH (target, targets) {
        start_record(printer, target == targets.at, target->name, target->location);
        put_number(printer, ", \"count\": ", target->count);
        pgo_buffer_string(&printer->out, "}");
    }
}

/* Ends the object. */
static void put_samples(struct printer *printer, const struct pgo_samples *samples) {
    put_number(printer, ", \"total\": ", samples->total);
    if (printer->probes) {
        pgo_buffer_string(&printer->out, ", \"checksum\": \"");
        pgo_buffer_decimal(&printer->out, samples->checksum);
        pgo_buffer_string(&printer->out, "\"");
    }
    put_number(printer, ", \"attributes\": ", samples->attributes);
    pgo_buffer_string(&printer->out, ", \"lines\": [");
    PGO_FOREACH (line, samples->lines) {
        start_record(printer, line == samples->lines.at, NULL, line->location);
        put_number(printer, ", \"count\": ", line->count);
        pgo_buffer_string(&printer->out, "}");
    }
    put_targets(printer, "], \"calls\": [", samples->targets);
    put_targets(printer, "], \"vtables\": [", samples->vtables);
    pgo_buffer_string(&printer->out, "], \"inlinees\": [");
    PGO_FOREACH (inlinee, samples->inlinees) {
        start_record(printer, inlinee == samples->inlinees.at, (*inlinee)->name, (*inlinee)->call_site);
        put_samples(printer, *inlinee);
    }
    pgo_buffer_string(&printer->out, "]}");
}

static void put_context(struct printer *printer, struct pgo_context context) {
    pgo_buffer_string(&printer->out, "\"context\": [");
    PGO_FOREACH (frame, context) {
        start_record(printer, frame == context.at, frame->caller, frame->call_site);
        pgo_buffer_string(&printer->out, "}");
    }
    pgo_buffer_string(&printer->out, "], ");
}

void pgo_trees_print_json(pgo_functions functions, bool probes) {
    g_autoptr(GHashTable) members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct printer printer = {probes, .members = members};
    pgo_buffer_string(&printer.out, "[");
    PGO_FOREACH (function, functions) {
        pgo_print_if_full(&printer.out);
        pgo_buffer_string(&printer.out, function == functions.at ? "\n{" : ",\n{");
        put_name(&printer, (*function)->samples.name);
        if ((*function)->context.len)
            put_context(&printer, (*function)->context);
        put_number(&printer, "\"head\": ", (*function)->samples.head);
        put_samples(&printer, &(*function)->samples);
    }
    pgo_buffer_string(&printer.out, "\n]\n");
    pgo_print_and_free(&printer.out);
}
