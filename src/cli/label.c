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

static char *readable_name(const struct pgo_name *name, struct pgo_label_style style) {
    enum { LONG_NAME = 100 };
    if (style.mangled)
        return g_strdup(name->text);
    g_autofree char *full = demangle(name, PGO_DEMANGLE_FULL);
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

static void append_frame(GString *label, const char *caller, struct pgo_location call_site) {
    g_string_append(label, caller);
    g_string_append_c(label, ':');
    g_string_append(label, pgo_location_numeral(call_site).text);
    g_string_append(label, " @ ");
}

char *pgo_function_label(const struct pgo_function *function, struct pgo_label_style style) {
    GString *label = g_string_new(NULL);
    PGO_FOREACH (frame, function->context) {
        g_autofree char *caller = pgo_name_label(frame->caller, style);
        append_frame(label, caller, frame->call_site);
    }
    g_autofree char *name = pgo_name_label(function->samples.name, style);
    return g_string_free(g_string_append(label, name), FALSE);
}

json_t *pgo_json_name(const struct pgo_name *name) {
    g_autofree char *demangled = demangle(name, PGO_DEMANGLE_FULL);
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

void pgo_search_init(struct pgo_search *search, const char *text) {
    *search = (struct pgo_search){.text = text,
                                  .guid = pgo_guid(text, strlen(text)),
                                  .labels = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void pgo_search_deinit(struct pgo_search *search) {
    g_clear_pointer(&search->labels, g_hash_table_unref);
    pgo_buffer_deinit(&search->spelling);
}

const char *pgo_search_spell(struct pgo_search *search, const struct pgo_function *function) {
    search->spelling.len = 0;
    pgo_function_spell(function, &search->spelling);
    pgo_buffer_bytes(&search->spelling, "", 1);
    return search->spelling.at;
}

/* Demangling is slow, and a name recurs in many contexts. */
static const char *known_label(struct pgo_search *search, const struct pgo_name *name) {
    char *label = g_hash_table_lookup(search->labels, name);
    if (!label) {
        label = pgo_name_label(name, (struct pgo_label_style){0});
        g_hash_table_insert(search->labels, (void *)name, label);
    }
    return label;
}

bool pgo_search_mentions(struct pgo_search *search, const struct pgo_function *function) {
    const struct pgo_name *name = function->samples.name;
    if ((name->is_guid && pgo_name_guid(name) == search->guid) ||
        strstr(pgo_search_spell(search, function), search->text))
        return true;
    g_autoptr(GString) label = g_string_new(NULL);
    PGO_FOREACH (frame, function->context)
        append_frame(label, known_label(search, frame->caller), frame->call_site);
    g_string_append(label, known_label(search, name));
    return strstr(label->str, search->text);
}
