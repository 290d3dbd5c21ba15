#include "report/catalog.h"

struct walk {
    struct pgo_catalog *catalog;
    enum pgo_side side;
    bool is_fitted;
};

static struct pgo_catalog_entry *enrol(struct pgo_catalog *catalog, const struct pgo_name *name) {
    struct pgo_catalog_entry **entry = &catalog->by_name[name->id];
    if (!*entry) {
        *entry = PGO_ARENA_NEW(&catalog->arena, struct pgo_catalog_entry);
        (*entry)->name = name;
        PGO_PUSH(catalog->entries, *entry);
    }
    return *entry;
}

static void add_copy(const struct walk *walk, struct pgo_copy copy) {
    struct pgo_catalog_entry *entry = enrol(walk->catalog, copy.samples->name);
    if (copy.is_inlinee && copy.samples->attributes & PGO_DUPLICATED_INTO_BASE)
        return;
    entry->is_listed |= !walk->is_fitted;
    pgo_copies *copies = walk->is_fitted ? entry->fitted : entry->given;
    PGO_PUSH_IN(&walk->catalog->arena, copies[walk->side], copy);
    PGO_FOREACH (target, copy.samples->targets) {
        struct pgo_catalog_entry *callee = enrol(walk->catalog, target->name);
        if (walk->side == PGO_TEST && !walk->is_fitted)
            PGO_PUSH_IN(&walk->catalog->arena, callee->calls, (struct pgo_calls){entry, target->count});
    }
    PGO_FOREACH (inlinee, copy.samples->inlinees)
        add_copy(walk, (struct pgo_copy){*inlinee, true});
}

static void add_profile(const struct walk *walk, const struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions) {
        PGO_FOREACH (frame, (*function)->context)
            enrol(walk->catalog, frame->caller)->is_listed |= !walk->is_fitted;
        add_copy(walk, (struct pgo_copy){&(*function)->samples, false});
    }
}

static int by_name(const void *left, const void *right) {
    const struct pgo_catalog_entry *const *a = left, *const *b = right;
    return pgo_name_compare((*a)->name, (*b)->name);
}

void pgo_catalog_init(struct pgo_catalog *catalog, const struct pgo_profile *const given[PGO_SIDES],
                      const struct pgo_profile *const fitted[PGO_SIDES]) {
    *catalog = (struct pgo_catalog){
        .by_name = g_new0(struct pgo_catalog_entry *, pgo_names_count(given[PGO_TEST]->names))};
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
        if (given[side])
            add_profile(&(struct walk){catalog, side, false}, given[side]);
        if (fitted[side])
            add_profile(&(struct walk){catalog, side, true}, fitted[side]);
    }
    PGO_SORT(catalog->entries, by_name);
    for (uint32_t i = 0; i < catalog->entries.len; i++) {
        struct pgo_catalog_entry *entry = catalog->entries.at[i];
        entry->index = i;
        if (!fitted[PGO_TEST])
            memcpy(entry->fitted, entry->given, sizeof entry->fitted);
    }
}

void pgo_catalog_deinit(struct pgo_catalog *catalog) {
    PGO_FREE(catalog->entries);
    g_free(catalog->by_name);
    pgo_arena_deinit(&catalog->arena);
}
