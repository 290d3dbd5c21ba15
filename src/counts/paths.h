/* Sequences of labels that share their beginnings, such as call stacks. Each has a number; 0 is the empty
 * one. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* The path `parent`, which has a lower number, and one label more. */
struct pgo_path {
    uint32_t parent, label;
};

typedef PGO_VECTOR(struct pgo_path) pgo_path_list;

/* `id` is not 0. */
static inline struct pgo_path pgo_path_at(pgo_path_list list, uint32_t id) {
    return list.at[id - 1];
}

/* Holds each path once. A zeroed set is empty and ready. */
struct pgo_paths {
    pgo_path_list list;
    uint32_t *slots;
    unsigned slot_bits;
};

void pgo_paths_deinit(struct pgo_paths *paths);

uint32_t pgo_paths_extend(struct pgo_paths *paths, uint32_t parent, uint32_t label);

/* Only the last so many labels of a path count when it is folded. */
enum { PGO_MAX_FOLDED_LABELS = 2048 };

/* The path without its recursion: for n = 1, 2, ... in turn, wherever n labels come again at once, they stay
 * only once. Of the result, the last `max_len` labels are kept. */
uint32_t pgo_paths_fold(struct pgo_paths *paths, uint32_t id, uint32_t max_len);
