/* Counts keys on the old side and the new, and pairs items by them: the inner loop of the diff. */
#pragma once

#include "base/guard.h"
#include "base/vector.h"

#include <stdbool.h>

enum pgo_side { PGO_OLD, PGO_NEW, PGO_SIDES };

struct pgo_census_entry {
    uint64_t key;
    uint32_t counts[PGO_SIDES];
    uint64_t value; /* the caller's; starts as 0 */
};

/* Open addressing, because GHashTable would need an allocation for each entry. Zeroed, it is empty. */
struct pgo_census {
    struct pgo_census_entry *slots;
    size_t slot_count, len;
};

void pgo_census_deinit(struct pgo_census *census);
void pgo_census_reserve(struct pgo_census *census, size_t len);

/* The entry for `key`, or one that is all zeros. */
static inline struct pgo_census_entry *pgo_census_find(const struct pgo_census *census, uint64_t key) {
    g_assert(census->slots); /* room has been reserved, or an entry added */
    for (size_t i = key ^ key >> 32;; i++) {
        struct pgo_census_entry *entry = &census->slots[i & (census->slot_count - 1)];
        if (entry->key == key || !(entry->counts[PGO_OLD] | entry->counts[PGO_NEW]))
            return entry;
    }
}

/* Counts `key`, a hash, once more. The entry is valid until the next is added. */
static inline struct pgo_census_entry *pgo_census_add(struct pgo_census *census, uint64_t key,
                                                      enum pgo_side side) {
    if (2 * census->len >= census->slot_count)
        pgo_census_reserve(census, census->len + 1);
    struct pgo_census_entry *entry = pgo_census_find(census, key);
    census->len += !(entry->counts[PGO_OLD] | entry->counts[PGO_NEW]);
    entry->key = key;
    entry->counts[side]++;
    return entry;
}

struct pgo_candidate {
    uint64_t key;
    void *item;
    void *match; /* set by pgo_candidates_pair() for old candidates: a new item, or NULL */
};

/* Zeroed, there are none. */
struct pgo_candidates {
    PGO_VECTOR(struct pgo_candidate) sides[PGO_SIDES];
};

void pgo_candidates_deinit(struct pgo_candidates *candidates);

static inline void pgo_candidates_add(struct pgo_candidates *candidates, enum pgo_side side, uint64_t key,
                                      void *item) {
    PGO_PUSH(candidates->sides[side], (struct pgo_candidate){key, item, NULL});
}

enum pgo_pairing_rule {
    PGO_IF_UNIQUE,  /* each side has the key once */
    PGO_IF_AS_MANY, /* both have it equally often, and the items pair in order */
};

/* Leaves only the old candidates that have a match. */
void pgo_candidates_pair(struct pgo_candidates *candidates, enum pgo_pairing_rule rule);
