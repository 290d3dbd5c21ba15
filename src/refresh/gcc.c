#include "refresh/gcc.h"

#include "binary/gcc_view.h"
#include "format/format.h"
#include "profile/inventory.h"
#include "profile/rename.h"
#include "profile/tags.h"

void pgo_gcc_rejoin_clones(struct pgo_profile *profile) {
    PGO_GUARD(pgo_inventory_deinit) struct pgo_inventory inventory;
    pgo_inventory_init(&inventory, profile->names, profile->functions, &(struct pgo_parallel){.threads = 1});
    g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (name, inventory.names) {
        size_t len = pgo_gcc_origin_len((*name)->text);
        if (len < (*name)->len)
            g_hash_table_insert(origins, (void *)*name,
                                (void *)pgo_names_intern(profile->names, (*name)->text, len));
    }
    if (g_hash_table_size(origins))
        pgo_profile_rename(profile, origins);
    pgo_tags_add(&profile->tags, (pgo_tags){0});
}

void pgo_gcc_carry_tags(const struct pgo_profile *old, const struct pgo_correspondence *correspondence,
                        unsigned release, struct pgo_profile *refreshed) {
    if (release)
        refreshed->traits.afdo_version = pgo_afdo_version_for(release);
    if (refreshed->traits.afdo_version < old->traits.afdo_version)
        return;
    PGO_FOREACH (tag, old->tags) {
        if (!pgo_outlines_find(correspondence->old, tag->function))
            continue;
        const struct pgo_counterpart *counterpart = pgo_counterpart_of(correspondence, tag->function);
        /* GCC ignores a profile that names another file than the function's. */
        const struct pgo_name *file = counterpart->new ? counterpart->new->declaration.file : NULL;
        bool has_moved = tag->file && file && !pgo_same_base_name(tag->file, file);
        PGO_PUSH(refreshed->tags, (struct pgo_tag){pgo_counterpart_name(counterpart),
                                                   has_moved ? file : tag->file, tag->first_run});
    }
    pgo_tags_add(&refreshed->tags, (pgo_tags){0});
}
