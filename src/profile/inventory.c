#include "profile/inventory.h"

static void note_name(struct pgo_inventory *inventory, bool *seen, const struct pgo_name *name) {
    if (seen[name->id])
        return;
    seen[name->id] = true;
    inventory->guids |= name->is_guid;
    PGO_PUSH(inventory->names, name);
}

static void note_samples(struct pgo_inventory *inventory, bool *seen, const struct pgo_samples *samples) {
    note_name(inventory, seen, samples->name);
    inventory->attributes |= samples->attributes;
    inventory->vtables |= samples->vtables.len > 0;
    PGO_FOREACH (target, samples->targets)
        note_name(inventory, seen, target->name);
    PGO_FOREACH (vtable, samples->vtables)
        note_name(inventory, seen, vtable->name);
    PGO_FOREACH (inlinee, samples->inlinees) {
        inventory->inlinee_metadata |= (*inlinee)->checksum || (*inlinee)->attributes;
        note_samples(inventory, seen, *inlinee);
    }
}

void pgo_inventory_init(struct pgo_inventory *inventory, const struct pgo_names *names,
                        pgo_functions functions) {
    *inventory = (struct pgo_inventory){0};
    g_autofree bool *seen = g_new0(bool, pgo_names_count(names));
    PGO_FOREACH (function, functions) {
        PGO_FOREACH (frame, (*function)->context)
            note_name(inventory, seen, frame->caller);
        note_samples(inventory, seen, &(*function)->samples);
    }
}

void pgo_inventory_deinit(struct pgo_inventory *inventory) {
    PGO_FREE(inventory->names);
}
