#include "format/llvm.h"

static void put_name_and_count(struct pgo_buffer *out, const struct pgo_name *name, uint64_t count) {
    char *at =
        pgo_put_bytes(pgo_buffer_room(out, name->len + 1 + PGO_MAX_DECIMAL_SIZE), name->text, name->len);
    *at++ = ':';
    pgo_buffer_end_at(out, pgo_put_decimal(at, count));
}

enum { INDENT_STEP = 16, ROOM_FOR_NUMBERS = 4 * PGO_MAX_DECIMAL_SIZE };

/* Returns the end of the indentation, with room for a location and a count. */
static char *put_indent(struct pgo_buffer *out, unsigned depth) {
    char *at = pgo_buffer_room(out, depth + INDENT_STEP + ROOM_FOR_NUMBERS);
    for (unsigned i = 0; i < depth; i += INDENT_STEP)
        memset(at + i, ' ', INDENT_STEP);
    return at + depth;
}

static char *start_record(struct pgo_buffer *out, unsigned depth, struct pgo_location location) {
    return pgo_put_bytes(pgo_put_location(put_indent(out, depth), location), ": ", 2);
}

static void put_target(void *out, const struct pgo_target *target) {
    pgo_buffer_string(out, " ");
    put_name_and_count(out, target->name, target->count);
}

static void put_vtables(struct pgo_buffer *out, unsigned depth, pgo_targets vtables) {
    if (vtables.len == 0)
        return;
    pgo_buffer_end_at(out, start_record(out, depth, vtables.at->location));
    pgo_buffer_string(out, "vtables");
    PGO_FOREACH (vtable, vtables)
        put_target(out, vtable);
    pgo_buffer_string(out, " \n");
}

static inline void put_metadata(struct pgo_buffer *out, unsigned depth, const char *label, uint64_t value) {
    char *at = pgo_put_decimal(pgo_put_bytes(put_indent(out, depth), label, strlen(label)), value);
    *at++ = '\n';
    pgo_buffer_end_at(out, at);
}

/* Vtable counts follow the line at their location. The others go to `unplaced`, in order. */
static void put_lines(struct pgo_buffer *out, const struct pgo_samples *samples, unsigned depth,
                      pgo_targets *unplaced) {
    pgo_targets targets = samples->targets, vtables = samples->vtables;
    PGO_FOREACH (line, samples->lines) {
        pgo_buffer_end_at(out, pgo_put_decimal(start_record(out, depth, line->location), line->count));
        pgo_targets called = pgo_targets_take(&targets, line->location);
        if (called.len)
            pgo_llvm_put_targets(called, put_target, out);
        pgo_buffer_string(out, "\n");
        for (; vtables.len && pgo_location_compare(vtables.at->location, line->location) < 0; vtables.len--)
            PGO_PUSH(*unplaced, *vtables.at++);
        if (vtables.len)
            put_vtables(out, depth, pgo_targets_take(&vtables, line->location));
    }
    PGO_FOREACH (vtable, vtables)
        PGO_PUSH(*unplaced, *vtable);
}

static void put_body(struct pgo_buffer *out, const struct pgo_samples *samples, unsigned depth, bool probes) {
    pgo_targets unplaced = {0};
    put_lines(out, samples, depth, &unplaced);
    pgo_targets vtables = unplaced;
    PGO_FOREACH (inlinee, samples->inlinees) {
        while (vtables.len && pgo_location_compare(vtables.at->location, (*inlinee)->call_site) < 0)
            put_vtables(out, depth, pgo_targets_take(&vtables, vtables.at->location));
        pgo_buffer_end_at(out, start_record(out, depth, (*inlinee)->call_site));
        put_name_and_count(out, (*inlinee)->name, (*inlinee)->total);
        pgo_buffer_string(out, "\n");
        put_body(out, *inlinee, depth + 1, probes);
    }
    while (vtables.len)
        put_vtables(out, depth, pgo_targets_take(&vtables, vtables.at->location));
    if (unplaced.at)
        PGO_FREE(unplaced);

    if (probes)
        put_metadata(out, depth, "!CFGChecksum: ", samples->checksum);
    if (samples->attributes)
        put_metadata(out, depth, "!Attributes: ", samples->attributes);
}

static void put_function(void *context, size_t index, struct pgo_buffer *out) {
    const struct pgo_writer *writer = context;
    const struct pgo_function *function = writer->functions.at[index];
    bool in_brackets = writer->profile->traits.contexts;
    pgo_buffer_string(out, in_brackets ? "[" : "");
    pgo_function_spell(function, out);
    pgo_buffer_string(out, in_brackets ? "]:" : ":");
    pgo_buffer_decimal(out, function->samples.total);
    pgo_buffer_string(out, ":");
    pgo_buffer_decimal(out, function->samples.head);
    pgo_buffer_string(out, "\n");
    put_body(out, &function->samples, 1, writer->profile->traits.probes);
    if (writer->options->split && function->samples.inlinees.len == 0)
        pgo_buffer_string(out, " !Flat\n");
}

/* The format has no quoting, so some names would read back as something else. */
bool pgo_llvm_text_can_hold(G_GNUC_UNUSED struct pgo_names *names, const struct pgo_name *name) {
    const char *text = name->text;
    if (name->is_guid)
        return true;
    if (!*text || strchr(" \t#[0123456789", *text) || g_str_has_prefix(text, "vtables ") ||
        g_str_has_prefix(text, "\xef\xbb\xbf") || !pgo_may_start_text(text))
        return false;
    for (const char *at = text; *(at += strcspn(at, ":@\r\n")); at++) {
        size_t digits = strspn(at + 1, "0123456789");
        bool ends_a_target = *at == ':' && digits && g_ascii_isspace(at[1 + digits]);
        bool ends_a_frame = *at == '@' && at > text && at[-1] == ' ' && (at[1] == ' ' || !at[1]);
        if (ends_a_target || ends_a_frame || g_ascii_isspace(*at))
            return false;
    }
    return true;
}

struct pgo_error *pgo_llvm_text_write(struct pgo_writer *writer) {
    return pgo_writer_encode(writer, writer->functions.len, put_function, writer, NULL);
}
