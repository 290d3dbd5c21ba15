/* Every function that some profiles name, with all its copies in each: alone, inlined, or in a context. */
#pragma once

#include "profile/overlap.h"

struct pgo_copy {
    const struct pgo_samples *samples;
    bool is_inlinee;
};

typedef PGO_VECTOR(struct pgo_copy) pgo_copies;

/* Calls that were not inlined, from one place. */
struct pgo_calls {
    const struct pgo_catalog_entry *caller;
    uint64_t count;
};

struct pgo_catalog_entry {
    const struct pgo_name *name;
    uint32_t index; /* among the entries */
    bool is_listed; /* a given profile has it as a copy or a caller, and not only as the target of a call */
    pgo_copies given[PGO_SIDES];        /* in the profiles as they are */
    pgo_copies fitted[PGO_SIDES];       /* in the profiles as refreshed for the binary, or else the same */
    PGO_VECTOR(struct pgo_calls) calls; /* to it, in the given PGO_TEST */
};

struct pgo_catalog {
    PGO_VECTOR(struct pgo_catalog_entry *) entries; /* by name */
    struct pgo_catalog_entry **by_name;             /* indexed by the ids of names */
    struct pgo_arena arena;
};

/* Borrows the profiles, of which only the given PGO_TEST must be there. */
void pgo_catalog_init(struct pgo_catalog *catalog, const struct pgo_profile *const given[PGO_SIDES],
                      const struct pgo_profile *const fitted[PGO_SIDES]);
void pgo_catalog_deinit(struct pgo_catalog *catalog);

/* `name` was interned before the catalog was made. NULL if no profile has it. */
static inline struct pgo_catalog_entry *pgo_catalog_find(const struct pgo_catalog *catalog,
                                                         const struct pgo_name *name) {
    return catalog->by_name[name->id];
}
