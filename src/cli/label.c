#include "cli/label.h"

#include "base/demangle.h"

#include <inttypes.h>

/* BOLT's names go on after the symbol: "f/1", "f/file.c/1", "f(*2)", "f@PLT". */
static char *demangle(const struct pgo_name *name, enum pgo_demangle_style style) {
    size_t len = strcspn(name->text, "/(@");
    g_autofree char *symbol = g_strndup(name->text, len);
    g_autofree char *readable = pgo_demangle(symbol, style);
    return g_strconcat(readable, name->text + len, NULL);
}

char *pgo_name_demangle(const struct pgo_name *name) {
    return demangle(name, PGO_DEMANGLE_FULL);
}

static char *readable_name(const struct pgo_name *name, struct pgo_label_style style) {
    enum { LONG_NAME = 100 };
    if (style.mangled)
        return g_strdup(name->text);
    g_autofree char *full = pgo_name_demangle(name);
    return style.brief && strlen(full) > LONG_NAME ? demangle(name, PGO_DEMANGLE_BRIEF)
                                                   : g_steal_pointer(&full);
}

char *pgo_name_label(const struct pgo_name *name, struct pgo_label_style style) {
    g_autofree char *text = readable_name(name, style);
    const char *plain_end = text;
    while (g_ascii_isprint(*plain_end))
        plain_end++;
    if (!*plain_end)
        return g_steal_pointer(&text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *label = g_string_new(NULL);
    for (const char *at = valid, *next; *at; at = next) {
        next = g_utf8_next_char(at);
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            g_string_append_printf(label, "\\x%02x", g_utf8_get_char(at));
        else
            g_string_append_len(label, at, next - at);
    }
    return g_string_free(label, FALSE);
}

struct pgo_numeral pgo_location_numeral(struct pgo_location location) {
    struct pgo_numeral numeral;
    G_STATIC_ASSERT(sizeof numeral.text >= PGO_MAX_LOCATION_SIZE);
    *pgo_put_location(numeral.text, location) = '\0';
    return numeral;
}

void pgo_labels_deinit(struct pgo_labels *labels) {
    g_clear_pointer(&labels->by_name, g_hash_table_unref);
}

const char *pgo_labels_name(struct pgo_labels *labels, const struct pgo_name *name) {
    labels->by_name = labels->by_name ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
    char *label = g_hash_table_lookup(labels->by_name, name);
    if (!label) {
        label = pgo_name_label(name, labels->style);
        g_hash_table_insert(labels->by_name, (void *)name, label);
    }
    return label;
}

void pgo_labels_put_function(struct pgo_labels *labels, const struct pgo_function *function,
                             struct pgo_buffer *out) {
    PGO_FOREACH (frame, function->context) {
        pgo_buffer_string(out, pgo_labels_name(labels, frame->caller));
        pgo_buffer_string(out, ":");
        pgo_buffer_string(out, pgo_location_numeral(frame->call_site).text);
        pgo_buffer_string(out, " @ ");
    }
    pgo_buffer_string(out, pgo_labels_name(labels, function->samples.name));
}

char *pgo_function_label(const struct pgo_function *function, struct pgo_label_style style) {
    PGO_GUARD(pgo_labels_deinit) struct pgo_labels labels = {.style = style};
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer label = {0};
    pgo_labels_put_function(&labels, function, &label);
    return g_strndup(label.at, label.len);
}

json_t *pgo_json_name(const struct pgo_name *name) {
    g_autofree char *demangled = pgo_name_demangle(name);
    return json_pack("{so so}", "name", pgo_json_text(name->text), "demangled", pgo_json_text(demangled));
}

json_t *pgo_json_checksum(uint64_t checksum) {
    return json_sprintf("%" PRIu64, checksum);
}

json_t *pgo_json_tally(struct pgo_tally tally) {
    return json_pack("{so so}", "functions", pgo_json_count(tally.functions), "samples",
                     pgo_json_count(tally.samples));
}

json_t *pgo_json_extend(json_t *object, json_t *more) {
    json_object_update_new(object, more);
    return object;
}

json_t *pgo_json_locate(json_t *object, struct pgo_location location) {
    return pgo_json_extend(object, json_pack("{sI sI}", "line", (json_int_t)location.line_offset,
                                             "discriminator", (json_int_t)location.discriminator));
}

json_t *pgo_json_function(const struct pgo_function *function) {
    json_t *object = pgo_json_name(function->samples.name);
    if (function->context.len) {
        json_t *context = json_array();
        PGO_FOREACH (frame, function->context)
            json_array_append_new(context, pgo_json_locate(pgo_json_name(frame->caller), frame->call_site));
        json_object_set_new(object, "context", context);
    }
    return object;
}
