#include "base/vector.h"

void *pgo_vector_grow(struct pgo_arena *arena, void *items, size_t item_size, size_t wanted,
                      uint32_t *capacity) {
    if (wanted > INT32_MAX)
        g_error("out of memory: an array of %zu items", wanted);
    size_t old_size = *capacity * item_size;
    /* An arena cannot take back what a vector outgrows, so it starts as small as asked. */
    *capacity = MAX(wanted, *capacity || arena ? 2 * *capacity : 8);
    if (!arena)
        return g_realloc_n(items, *capacity, item_size);
    void *grown = pgo_arena_alloc(arena, *capacity * item_size);
    return old_size ? memcpy(grown, items, old_size) : grown;
}

uint32_t *pgo_no_indices(size_t count) {
    return memset(g_new(uint32_t, MAX(count, 1)), 0xff, count * sizeof(uint32_t));
}
