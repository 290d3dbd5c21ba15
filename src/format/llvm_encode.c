#include "format/llvm_encode.h"

#include "profile/summary.h"

void pgo_llvm_encoder_init(struct pgo_llvm_encoder *encoder, struct pgo_writer *writer) {
    *encoder = (struct pgo_llvm_encoder){
        .writer = writer,
        .traits = writer->profile->traits,
        .name_numbers = g_new(uint32_t, pgo_names_count(writer->profile->names)),
        .entries = g_new(struct pgo_llvm_item, writer->functions.len),
    };
    pgo_name_list *names = &writer->inventory.names;
    pgo_name_list_sort(names);
    for (uint32_t i = 0; i < names->len; i++)
        encoder->name_numbers[names->at[i]->id] = i;
    for (uint32_t i = 0; i < writer->functions.len; i++) {
        const struct pgo_function *function = writer->functions.at[i];
        encoder->entries[i] =
            (struct pgo_llvm_item){function, encoder->name_numbers[function->samples.name->id], 0};
    }
}

void pgo_llvm_encoder_deinit(struct pgo_llvm_encoder *encoder) {
    g_free(encoder->name_numbers);
    g_free(encoder->entries);
}

/* Records */

/* A location and two numbers, as most records are. */
static inline void put_record(struct pgo_buffer *out, struct pgo_location location, uint64_t first,
                              uint64_t second) {
    char *at = pgo_llvm_put_location(pgo_buffer_room(out, 4 * PGO_MAX_ULEB_SIZE), location);
    pgo_buffer_end_at(out, pgo_put_uleb(pgo_put_uleb(at, first), second));
}

static void put_site(struct pgo_buffer *out, struct pgo_location location, uint64_t number) {
    pgo_buffer_end_at(
        out,
        pgo_put_uleb(pgo_llvm_put_location(pgo_buffer_room(out, 3 * PGO_MAX_ULEB_SIZE), location), number));
}

struct target_sink {
    const struct pgo_llvm_encoder *encoder;
    struct pgo_buffer *out;
};

static void put_target(void *context, const struct pgo_target *target) {
    struct target_sink *sink = context;
    pgo_buffer_uleb(sink->out, sink->encoder->name_numbers[target->name->id]);
    pgo_buffer_uleb(sink->out, target->count);
}

static void put_vtables(struct target_sink *sink, pgo_targets vtables) {
    size_t sites = 0;
    for (pgo_targets rest = vtables; rest.len; sites++)
        pgo_targets_take(&rest, rest.at->location);
    pgo_buffer_uleb(sink->out, sites);
    while (vtables.len) {
        pgo_targets site = pgo_targets_take(&vtables, vtables.at->location);
        put_site(sink->out, site.at->location, site.len);
        PGO_FOREACH (vtable, site)
            put_target(sink, vtable);
    }
}

static void put_body(const struct pgo_llvm_encoder *encoder, const struct pgo_samples *samples,
                     struct pgo_buffer *out) {
    struct target_sink sink = {encoder, out};
    pgo_targets targets = samples->targets;
    pgo_buffer_uleb(out, samples->lines.len);
    PGO_FOREACH (line, samples->lines) {
        pgo_targets called = pgo_targets_take(&targets, line->location);
        put_record(out, line->location, line->count, called.len);
        if (called.len)
            pgo_llvm_put_targets(called, put_target, &sink);
    }
    pgo_buffer_uleb(out, samples->inlinees.len);
    PGO_FOREACH (inlinee, samples->inlinees) {
        put_record(out, (*inlinee)->call_site, encoder->name_numbers[(*inlinee)->name->id],
                   (*inlinee)->total);
        put_body(encoder, *inlinee, out);
    }
    if (encoder->vtables)
        put_vtables(&sink, samples->vtables);
}

void pgo_llvm_put_function(void *context, size_t index, struct pgo_buffer *out) {
    const struct pgo_llvm_encoder *encoder = context;
    struct pgo_llvm_item *entry = &encoder->current[index];
    const struct pgo_samples *samples = &entry->function->samples;
    size_t start = out->len;
    pgo_buffer_uleb(out, samples->head);
    pgo_buffer_uleb(out, entry->key);
    pgo_buffer_uleb(out, samples->total);
    put_body(encoder, samples, out);
    entry->offset = out->len - start;
}

static void put_metadata_tree(const struct pgo_llvm_encoder *encoder, const struct pgo_samples *samples,
                              struct pgo_buffer *out) {
    if (encoder->traits.probes)
        pgo_buffer_uleb(out, samples->checksum);
    if (encoder->attributes)
        pgo_buffer_uleb(out, samples->attributes);
    if (encoder->traits.contexts)
        return;
    pgo_buffer_uleb(out, samples->inlinees.len);
    PGO_FOREACH (inlinee, samples->inlinees) {
        put_site(out, (*inlinee)->call_site, encoder->name_numbers[(*inlinee)->name->id]);
        put_metadata_tree(encoder, *inlinee, out);
    }
}

void pgo_llvm_put_metadata(void *context, size_t index, struct pgo_buffer *out) {
    const struct pgo_llvm_encoder *encoder = context;
    pgo_buffer_uleb(out, encoder->entries[index].key);
    put_metadata_tree(encoder, &encoder->entries[index].function->samples, out);
}

/* Tables */

void pgo_llvm_put_magic(struct pgo_buffer *out, uint64_t magic) {
    pgo_buffer_uleb(out, magic);
    pgo_buffer_uleb(out, PGO_LLVM_VERSION);
}

void pgo_llvm_put_summary(const struct pgo_writer *writer, struct pgo_buffer *out) {
    struct pgo_summary summary =
        pgo_functions_summary(writer->profile, writer->functions, &writer->options->parallel);
    pgo_buffer_uleb(out, summary.samples);
    pgo_buffer_uleb(out, summary.max_count);
    pgo_buffer_uleb(out, summary.max_head);
    pgo_buffer_uleb(out, summary.records);
    pgo_buffer_uleb(out, summary.functions);
    pgo_buffer_uleb(out, PGO_CUTOFF_COUNT);
    for (size_t i = 0; i < PGO_CUTOFF_COUNT; i++) {
        pgo_buffer_uleb(out, summary.percentiles[i].cutoff);
        pgo_buffer_uleb(out, summary.percentiles[i].min_count);
        pgo_buffer_uleb(out, summary.percentiles[i].records);
    }
}

void pgo_llvm_put_strings(pgo_name_list names, struct pgo_buffer *out) {
    size_t size = 0;
    PGO_FOREACH (name, names)
        size += (*name)->len + 1;
    pgo_buffer_room(out, size);
    PGO_FOREACH (name, names)
        pgo_buffer_bytes(out, (*name)->text, (*name)->len + 1);
}
