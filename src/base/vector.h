/* Typed, growable arrays of up to 2^31 items. A zeroed vector is empty and ready.
 *
 * A vector lives either on the heap (PGO_PUSH, then PGO_FREE) or in an arena (the _IN forms, never freed).
 * Growth moves the items. The macros evaluate `vector` more than once. */
#pragma once

#include "base/arena.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>

#define PGO_VECTOR(type)        \
    struct {                    \
        type *at;               \
        uint32_t len, capacity; \
    }

/* Returns `items` with room for `wanted`, in `arena` or, if that is NULL, on the heap. */
void *pgo_vector_grow(struct pgo_arena *arena, void *items, size_t item_size, size_t wanted,
                      uint32_t *capacity) __attribute__((returns_nonnull));

/* A heap array of indices that are all UINT32_MAX, which stands for none. The caller frees it. */
uint32_t *pgo_no_indices(size_t count) __attribute__((returns_nonnull));

#define PGO_RESERVE_IN(arena, vector, wanted)                                                               \
    ((wanted) > (vector).capacity                                                                           \
         ? (void)((vector).at =                                                                             \
                      pgo_vector_grow(arena, (vector).at, sizeof *(vector).at, wanted, &(vector).capacity)) \
         : (void)0)
#define PGO_RESERVE(vector, wanted) PGO_RESERVE_IN(NULL, vector, wanted)

/* Appends an item, given as an expression or a compound literal. */
#define PGO_PUSH_IN(arena, vector, ...)                          \
    do {                                                         \
        PGO_RESERVE_IN(arena, vector, (size_t)(vector).len + 1); \
        (vector).at[(vector).len] = (__VA_ARGS__);               \
        (vector).len++;                                          \
    } while (0)
#define PGO_PUSH(vector, ...) PGO_PUSH_IN(NULL, vector, __VA_ARGS__)

#define PGO_INSERT_IN(arena, vector, index, ...)                   \
    do {                                                           \
        PGO_RESERVE_IN(arena, vector, (size_t)(vector).len + 1);   \
        memmove((vector).at + (index) + 1, (vector).at + (index),  \
                ((vector).len++ - (index)) * sizeof *(vector).at); \
        (vector).at[index] = (__VA_ARGS__);                        \
    } while (0)

#define PGO_FREE(vector) (g_free((vector).at), (vector).at = NULL, (vector).len = (vector).capacity = 0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` and `item` are variables being declared. */

/* Each declares a heap vector that is freed at scope exit: of a named vector type, or of items of `type`. */
#define PGO_LOCAL(vector_type, name) \
    __attribute__((cleanup(g_autoptr_cleanup_generic_gfree))) vector_type name = {0}
#define PGO_LOCAL_VECTOR(type, name) PGO_LOCAL(PGO_VECTOR(type), name)

/* Points `item` at each item in turn. The vector must not grow meanwhile. */
#define PGO_FOREACH(item, vector) \
    for (__auto_type item = (vector).at; item && item < (vector).at + (vector).len; item++)

/* The number of leading items for which `is_before`, an expression in `item`, holds: a binary search. */
#define PGO_PARTITION_POINT(item, vector, is_before)             \
    ({                                                           \
        uint32_t low_ = 0;                                       \
        for (uint32_t span_ = (vector).len; span_;) {            \
            uint32_t half_ = span_ / 2;                          \
            const __auto_type item = &(vector).at[low_ + half_]; \
            low_ += -(uint32_t)!!(is_before) & (span_ - half_);  \
            span_ = half_;                                       \
        }                                                        \
        low_;                                                    \
    })

/* The first item for which `order`, an expression in `item` that rises through zero, is zero; or NULL. */
#define PGO_FIND(item, vector, order)                                           \
    ({                                                                          \
        uint32_t index_ = PGO_PARTITION_POINT(item, vector, (order) < 0);       \
        __auto_type item = index_ < (vector).len ? &(vector).at[index_] : NULL; \
        item && (order) == 0 ? item : NULL;                                     \
    })

/* The last of the leading items for which `is_before` holds, or NULL. */
#define PGO_FIND_LAST(item, vector, is_before)                          \
    ({                                                                  \
        uint32_t count_ = PGO_PARTITION_POINT(item, vector, is_before); \
        count_ ? &(vector).at[count_ - 1] : NULL;                       \
    })

/* Keeps the items for which `keep`, an expression in `item`, holds. */
#define PGO_FILTER(item, vector, keep)        \
    do {                                      \
        uint32_t kept_ = 0;                   \
        PGO_FOREACH (item, vector)            \
            if (keep)                         \
                (vector).at[kept_++] = *item; \
        (vector).len = kept_;                 \
    } while (0)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Not stable: `compare` should order the items totally wherever their order shows. */
#define PGO_SORT(vector, compare) \
    ((vector).len > 1 ? qsort((vector).at, (vector).len, sizeof *(vector).at, compare) : (void)0)

/* -1, 0 or 1. Chain keys with `?:`. */
#define PGO_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
