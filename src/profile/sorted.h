/* Sums of vectors of records that are sorted by a key. Private to this folder.
 *
 * `compare` orders two records by their keys, as for qsort(). `add(how, sum, term)` adds one record to
 * another. The sum may be a zeroed record, so it sets the key too. */
#pragma once

#include "base/vector.h"

/* Merges the sorted items from `split` on into the sorted ones before it. */
void pgo_merge_tail(void *items, size_t split, size_t len, size_t size,
                    int (*compare)(const void *, const void *));

#define PGO_MERGE_TAIL(vector, split, compare)                                                               \
    ((split) < (vector).len ? pgo_merge_tail((vector).at, split, (vector).len, sizeof *(vector).at, compare) \
                            : (void)0)

/* In linear time. New keys go to the end first, so that the other records move only once. */
#define PGO_ADD_SORTED(how, sum, term, compare, add)                                    \
    do {                                                                                \
        uint32_t known_ = (sum).len, next_ = 0;                                         \
        if (known_ == 0)                                                                \
            PGO_RESERVE_IN((how).arena, sum, (term).len);                               \
        PGO_FOREACH (record_, term) {                                                   \
            int order_ = 1;                                                             \
            while (next_ < known_ && (order_ = compare(&(sum).at[next_], record_)) < 0) \
                next_++;                                                                \
            if (order_ != 0)                                                            \
                PGO_PUSH_IN((how).arena, sum, (__typeof__(*(sum).at)){0});              \
            add(how, &(sum).at[order_ == 0 ? next_++ : (sum).len - 1], record_);        \
        }                                                                               \
        PGO_MERGE_TAIL(sum, known_, compare);                                           \
    } while (0)

/* Sorts the vector unless its keys rise strictly, and tells whether it did. */
#define PGO_SORT_IF_NEEDED(vector, compare)                                                       \
    ({                                                                                            \
        uint32_t next_ = 1;                                                                       \
        while (next_ < (vector).len && compare(&(vector).at[next_ - 1], &(vector).at[next_]) < 0) \
            next_++;                                                                              \
        if (next_ < (vector).len)                                                                 \
            PGO_SORT(vector, compare);                                                            \
        next_ < (vector).len;                                                                     \
    })

/* Sorts the vector, and sums the records with equal keys. Tells whether there were any. */
#define PGO_NORMALIZE(how, vector, compare, add)                                    \
    ({                                                                              \
        uint32_t len_ = (vector).len;                                               \
        if (PGO_SORT_IF_NEEDED(vector, compare)) {                                  \
            (vector).len = 1;                                                       \
            for (uint32_t i_ = 1; i_ < len_; i_++) {                                \
                if (compare(&(vector).at[(vector).len - 1], &(vector).at[i_]) == 0) \
                    add(how, &(vector).at[(vector).len - 1], &(vector).at[i_]);     \
                else                                                                \
                    (vector).at[(vector).len++] = (vector).at[i_];                  \
            }                                                                       \
        }                                                                           \
        (vector).len < len_;                                                        \
    })

/* Leaves `vector` in need of normalising. */
#define PGO_APPEND_IN(arena, vector, more)                                \
    do {                                                                  \
        PGO_RESERVE_IN(arena, vector, (size_t)(vector).len + (more).len); \
        PGO_FOREACH (item_, more)                                         \
            (vector).at[(vector).len++] = *item_;                         \
    } while (0)
