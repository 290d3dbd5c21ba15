/* A bump allocator for many small parts that die together. One thread uses it at a time.
 * A zeroed arena is empty and ready. */
#pragma once

#include "base/poison.h"

#include <stddef.h>
#include <string.h>

struct pgo_arena {
    char *next;
    size_t room;
    struct pgo_arena_block *blocks; /* newest first */
};

void pgo_arena_deinit(struct pgo_arena *arena);

/* Frees every part, but keeps the newest block for the next ones. */
void pgo_arena_reset(struct pgo_arena *arena);

/* Makes the parts of `from` live as long as `arena`, and leaves `from` empty. */
void pgo_arena_adopt(struct pgo_arena *arena, struct pgo_arena *from);

/* The slow path of pgo_arena_alloc(). */
void pgo_arena_grow(struct pgo_arena *arena, size_t size);

/* Uninitialised memory, aligned to 8 bytes. */
static inline void *pgo_arena_alloc(struct pgo_arena *arena, size_t size) {
    size_t padded = (size + PGO_REDZONE_SIZE + 7) & ~(size_t)7;
    if (padded >= arena->room)
        pgo_arena_grow(arena, padded);
    char *part = arena->next;
    arena->next += padded;
    arena->room -= padded;
    PGO_UNPOISON(part, size);
    return part;
}

static inline void *pgo_arena_alloc_zeroed(struct pgo_arena *arena, size_t size) {
    return memset(pgo_arena_alloc(arena, size), 0, size);
}

static inline void *pgo_arena_copy(struct pgo_arena *arena, const void *bytes, size_t size) {
    return size ? memcpy(pgo_arena_alloc(arena, size), bytes, size) : NULL;
}

/* `count` zeroed items of `type`, or one. */
#define PGO_ARENA_ZEROS(arena, type, count) ((type *)pgo_arena_alloc_zeroed(arena, (count) * sizeof(type)))
#define PGO_ARENA_NEW(arena, type) PGO_ARENA_ZEROS(arena, type, 1)
