/* Sorting by a number, in linear time: for the places where qsort() has been measured to be the cost. */
#pragma once

#include "base/vector.h"

struct pgo_sort_key {
    uint64_t key;
    uint32_t index;
};

/* Takes `keys` over, which has room for twice `count`. */
void pgo_sort_by_keys(void *items, size_t item_size, struct pgo_sort_key *keys, uint32_t count);

/* Sorts by `key`, an unsigned expression in `item`. It is stable, so for two keys sort by the lesser
 * first. The size of an item is a multiple of 4. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a variable being declared. */
#define PGO_SORT_BY_KEY(item, vector, key)                                                 \
    do {                                                                                   \
        struct pgo_sort_key *keys_ = g_new(struct pgo_sort_key, 2 * (size_t)(vector).len); \
        for (uint32_t index_ = 0; index_ < (vector).len; index_++) {                       \
            const __auto_type item = &(vector).at[index_];                                 \
            keys_[index_] = (struct pgo_sort_key){key, index_};                            \
        }                                                                                  \
        pgo_sort_by_keys((vector).at, sizeof *(vector).at, keys_, (vector).len);           \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
