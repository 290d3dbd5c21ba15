#include "profile/inventory.h"

#include "profile/algebra.h"

#include <stdatomic.h>

struct walk {
    pgo_functions functions;
    const struct pgo_name *_Atomic *names_by_id;
    atomic_bool vtables, inlinee_metadata;
    _Atomic uint32_t attributes;
    bool *is_too_long; /* by function */
};

/* Looking first keeps the cache line shared between threads. */
static void note_name(const struct walk *walk, const struct pgo_name *name) {
    if (!atomic_load_explicit(&walk->names_by_id[name->id], memory_order_relaxed))
        atomic_store_explicit(&walk->names_by_id[name->id], name, memory_order_relaxed);
}

/* What some functions make use of. */
struct uses {
    bool vtables, inlinee_metadata;
    uint32_t attributes;
    uint32_t line_bits; /* the union of the largest line offsets */
};

static void note_samples(const struct walk *walk, const struct pgo_samples *samples, struct uses *found) {
    found->line_bits |= samples->call_site.line_offset;
    if (samples->lines.len)
        found->line_bits |= samples->lines.at[samples->lines.len - 1].location.line_offset;
    note_name(walk, samples->name);
    found->attributes |= samples->attributes;
    found->vtables |= samples->vtables.len > 0;
    PGO_FOREACH (target, samples->targets)
        note_name(walk, target->name);
    PGO_FOREACH (vtable, samples->vtables) {
        note_name(walk, vtable->name);
        found->line_bits |= vtable->location.line_offset;
    }
    PGO_FOREACH (inlinee, samples->inlinees) {
        found->inlinee_metadata |= (*inlinee)->checksum || (*inlinee)->attributes;
        note_samples(walk, *inlinee, found);
    }
    FOREACH_RIVAL (rival, samples)
        note_samples(walk, *rival, found);
}

static struct pgo_error *note_functions(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    struct walk *walk = context;
    struct uses found = {0};
    for (size_t i = span.first; i < span.end; i++) {
        found.line_bits = 0;
        PGO_FOREACH (frame, walk->functions.at[i]->context) {
            note_name(walk, frame->caller);
            found.line_bits |= frame->call_site.line_offset;
        }
        note_samples(walk, &walk->functions.at[i]->samples, &found);
        walk->is_too_long[i] = found.line_bits > PGO_MAX_LINE_OFFSET;
    }
    walk->attributes |= found.attributes;
    if (found.vtables)
        walk->vtables = true;
    if (found.inlinee_metadata)
        walk->inlinee_metadata = true;
    return NULL;
}

void pgo_inventory_init(struct pgo_inventory *inventory, const struct pgo_names *names,
                        pgo_functions functions, const struct pgo_parallel *parallel) {
    uint32_t name_count = pgo_names_count(names);
    g_autofree bool *is_too_long = g_new(bool, functions.len);
    struct walk walk = {.functions = functions,
                        .is_too_long = is_too_long,
                        .names_by_id = g_malloc0_n(name_count, sizeof *walk.names_by_id)};
    pgo_parallel_for_spans(parallel, NULL, functions.len, PGO_FUNCTIONS_PER_WALK, note_functions, &walk);
    *inventory = (struct pgo_inventory){
        .vtables = walk.vtables, .inlinee_metadata = walk.inlinee_metadata, .attributes = walk.attributes};
    for (uint32_t i = 0; i < functions.len && !inventory->too_long; i++)
        if (is_too_long[i])
            inventory->too_long = functions.at[i];
    bool may_have_guids = pgo_names_has_guids(names);
    for (uint32_t id = 0; id < name_count; id++) {
        const struct pgo_name *name = walk.names_by_id[id];
        if (name) {
            inventory->guids |= may_have_guids && name->is_guid;
            PGO_PUSH(inventory->names, name);
        }
    }
    g_free(walk.names_by_id);
}

void pgo_inventory_deinit(struct pgo_inventory *inventory) {
    PGO_FREE(inventory->names);
}
