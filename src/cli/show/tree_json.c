/* Having Jansson build every record would take twenty times as long as reading them, so it only escapes
 * strings. A record takes one line, and nothing is indented. */
#include "cli/show/tree.h"

#include "profile/inventory.h"

struct printer {
    bool probes;
    pgo_name_list names;
    struct pgo_buffer *members; /* by a name's id: those of pgo_json_name(), as text */
    struct pgo_buffer out;
};

static inline void put_number(struct printer *printer, const char *lead, uint64_t number) {
    pgo_buffer_string(&printer->out, lead);
    pgo_buffer_decimal(&printer->out, number);
    /* As in pgo_json_count(): many readers refuse a larger integer. */
    if (number > INT64_MAX)
        pgo_buffer_string(&printer->out, ".0");
}

static bool is_plain(const char *text) {
    static const bool table[256] = {[' ' ... '!'] = true, ['#' ... '['] = true, [']' ... '~'] = true};
    while (table[(uint8_t)*text])
        text++;
    return !*text;
}

static void put_string(struct pgo_buffer *out, const char *lead, const char *text) {
    pgo_buffer_string(out, lead);
    if (!is_plain(text)) {
        json_auto_t *value = pgo_json_text(text);
        g_autofree char *quoted = json_dumps(value, JSON_ENCODE_ANY);
        pgo_buffer_string(out, quoted);
        return;
    }
    pgo_buffer_string(out, "\"");
    pgo_buffer_string(out, text);
    pgo_buffer_string(out, "\"");
}

/* Demangling is most of the work. */
static struct pgo_error *spell_names(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct printer *printer = context;
    for (size_t i = span.first; i < span.end; i++) {
        const struct pgo_name *name = printer->names.at[i];
        g_autofree char *demangled = pgo_name_demangle(name);
        struct pgo_buffer *members = &printer->members[name->id];
        pgo_buffer_room(members, name->len + strlen(demangled));
        put_string(members, "\"name\": ", name->text);
        put_string(members, ", \"demangled\": ", demangled);
        pgo_buffer_string(members, ", ");
    }
    return NULL;
}

static void put_name(struct printer *printer, const struct pgo_name *name) {
    pgo_buffer_bytes(&printer->out, printer->members[name->id].at, printer->members[name->id].len);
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

void pgo_trees_print_json(const struct pgo_profile *profile, const struct pgo_parallel *parallel) {
    enum { NAMES_PER_TASK = 64 };
    PGO_LOCAL(pgo_functions, functions);
    functions = pgo_profile_hottest_first(profile);
    PGO_GUARD(pgo_inventory_deinit) struct pgo_inventory inventory;
    pgo_inventory_init(&inventory, profile->names, functions, parallel);
    g_autofree struct pgo_buffer *members = g_new0(struct pgo_buffer, pgo_names_count(profile->names));
    struct printer printer = {profile->traits.probes, inventory.names, .members = members};
    pgo_parallel_for_spans(parallel, NULL, inventory.names.len, NAMES_PER_TASK, spell_names, &printer);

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
    PGO_FOREACH (name, inventory.names)
        pgo_buffer_deinit(&members[(*name)->id]);
}
